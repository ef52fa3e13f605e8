import { chunk } from '#core';
import { noEntry, selectEntries } from '../../event-index/dictionary.js';
import type { LocalIndex } from '../../event-index/index-reader.js';
import { AMOUNT_PARTS, AMOUNT_SQL, DICTIONARIES, LABELS, type Label } from '../../event-index/layout.js';
import type { Grouping } from '../../event-index/scan/grouping.js';
import { type Workspace, scanIntegers } from '../../event-index/workspace.js';
import { SLOT_MS } from '../../panels/buckets.js';
import type { TimeRange } from '../../panels/period.js';
import type { PanelRun } from '../panel-engine.js';
import { type Breakdown, type Id, Source, sameValues } from './source.js';

/** A scanner has a counter for each group. Where there would be more, it takes some of the buckets at a time. */
const MAX_GROUPS = 4_000_000;
const COUNTED_TABLES = ['totals', 'pages', 'events', 'campaigns'];

/** One scan of the index. */
interface Pass {
  readonly grouping: Grouping;
  /** A subquery of what scanners have written, with the keys in place of the groups. */
  readonly read: (outputs: readonly string[], columns: readonly string[]) => string;
}

/** Reads the event index. DuckDB turns filters and keys into numbers and back, and the scanners count. */
export class IndexSource extends Source {
  private tables = 0;

  constructor(
    { query, onProgress }: PanelRun,
    private readonly index: LocalIndex,
    private readonly work: Workspace,
  ) {
    super(query, work.session, onProgress);
  }

  async totals(breakdown: Breakdown): Promise<string> {
    const { scanners, signal } = this.work;
    const keys = [...breakdown.keys, 'type'];
    const selects: string[] = [];
    for (const { grouping, read } of await this.passes(breakdown, keys, false)) {
      const sum = async (
        tables: readonly string[],
        columns: readonly string[],
        values: string,
      ): Promise<string> => {
        const tasks = scanners
          .shareOut(this.index.paths)
          .map((paths) => ({ paths, grouping, tables, columns, output: this.work.newPath() }));
        await Promise.all(tasks.map((task) => scanners.run('sum', task, signal)));
        return `SELECT ${keys.join(', ')}, ${values} FROM ${read(
          tasks.map(({ output }) => output),
          columns,
        )}`;
      };
      selects.push(await sum(COUNTED_TABLES, ['n'], 'n, 0::HUGEINT AS micros'));
      if (!breakdown.viewsOnly)
        selects.push(await sum(['amounts'], AMOUNT_PARTS, `0 AS n, ${AMOUNT_SQL} AS micros`));
    }
    return `(${selects.join(' UNION ALL ')})`;
  }

  async countDistinct(breakdown: Breakdown, ids: readonly Id[]): Promise<Map<number, number>[]> {
    const { scanners, signal } = this.work;
    const { paths } = this.index;
    const counts = ids.map(() => new Map<number, number>());
    for (const { grouping, read } of await this.passes(breakdown, breakdown.keys, true)) {
      const tasksOfIds = ids.map((id) => {
        // Each task for users reads every row, where one for sessions reads only its own.
        const tasks = id === 'user' ? Math.ceil(scanners.count / 2) : scanners.count;
        const common = { paths, grouping, id, tasks, memoryBytes: scanners.memoryBytes };
        return Array.from({ length: tasks }, (_, task) => ({ ...common, task, output: this.work.newPath() }));
      });
      // The longest first.
      const tasks = tasksOfIds.flat().sort((first, second) => first.tasks - second.tasks);
      await Promise.all(tasks.map((task) => scanners.run('countDistinct', task, signal)));
      for (const [index, done] of tasksOfIds.entries()) {
        const rows = await this.select<{ rank: number; ids: bigint }>(
          `SELECT rank, sum(ids) AS ids FROM ${read(
            done.map(({ output }) => output),
            ['ids'],
          )} found
           JOIN ranked ON ${sameValues(breakdown.keys, 'found', 'ranked')} GROUP BY rank`,
        );
        for (const row of rows) counts[index]?.set(row.rank, Number(row.ids));
      }
    }
    return counts;
  }

  /** A group is a number whose digits are the bucket, and a code for the keys that each dictionary has. */
  private async passes(breakdown: Breakdown, keys: readonly string[], isRanked: boolean): Promise<Pass[]> {
    const conditions = this.conditions(breakdown);
    const lookups: Grouping['lookups'][number][] = [];
    const joins: string[] = [];
    let stride = 1;
    for (const label of LABELS) {
      const own = keys.filter((key) => labelOf(key, keys) === label);
      const where = conditions.filter(([column]) => labelOf(column, []) === label).map(([, sql]) => sql);
      if (own.length === 0 && where.length === 0) continue;
      if (isRanked && own.length > 0)
        where.push(`EXISTS (FROM ranked WHERE ${sameValues(own, 'entries', 'ranked')})`);
      const { table, codes } = await this.makeCodes(label, own, where);
      const path = await this.work.save(
        `SELECT unnest(numbers) AS number, code * ${stride} AS value FROM ${table}`,
      );
      lookups.push({ column: label, path, size: this.index.dictionaries[label].size });
      if (own.length > 0) joins.push(`JOIN ${table} ON ${table}.code = grp // ${stride} % ${codes}`);
      stride *= codes;
    }
    const bucketsPerPass = Math.ceil(MAX_GROUPS / stride);
    return chunk<TimeRange>(breakdown.buckets ?? [this.query.span], bucketsPerPass).map((buckets, pass) => ({
      grouping: {
        groups: stride * buckets.length,
        slots: [...buckets.map(({ fromMs }) => fromMs), buckets.at(-1)?.toMs ?? 0].map((ms) =>
          Math.floor(ms / SLOT_MS),
        ),
        bucketStride: stride,
        lookups,
      },
      read: (outputs, columns) =>
        `(SELECT ${[...keys, ...columns].join(', ')}
          FROM (SELECT *, (${pass * bucketsPerPass} + grp // ${stride})::INTEGER AS bucket FROM ${scanIntegers(this.bind(outputs), ['grp', ...columns])})
          ${joins.join(' ')})`,
    }));
  }

  /** Makes a table with a `code` for each value of the keys, and the `numbers` of the allowed entries that have it. */
  private async makeCodes(
    label: Label,
    keys: readonly string[],
    where: readonly string[],
  ): Promise<{ table: string; codes: number }> {
    const table = `codes${this.tables++}`;
    const { paths } = this.index.dictionaries[label];
    const stored = paths.length === 0 ? '' : ` UNION ALL ${selectEntries(label, this.bind(paths))}`;
    const [made] = await this.select<{ Count: bigint }>(
      `CREATE TEMP TABLE ${table} AS
       SELECT *, row_number() OVER () - 1 AS code
       FROM (SELECT ${[...keys, 'list(number) AS numbers'].join(', ')} FROM (${noEntry(label)}${stored}) entries
             WHERE ${where.join(' AND ') || 'true'} GROUP BY ALL)`,
    );
    return { table, codes: Math.max(1, Number(made?.Count)) };
  }
}

/** The dictionary that a column is read from. A page's domain comes with it. */
function labelOf(column: string, keys: readonly string[]): Label | undefined {
  if (column === 'domain' && keys.includes('url')) return 'page';
  return LABELS.find((label) => (DICTIONARIES[label] as readonly string[]).includes(column));
}
