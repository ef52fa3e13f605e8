import { chunk } from '#core';
import { noValue, selectValues } from '../../event-index/dictionary.js';
import type { LocalDictionary, LocalIndex } from '../../event-index/index-reader.js';
import { AMOUNT_PIECES, AMOUNT_SQL, DICTIONARIES, type Label } from '../../event-index/layout.js';
import type { Grouping } from '../../event-index/scan/grouping.js';
import { type Workspace, scanIntegers } from '../../event-index/workspace.js';
import { SLOT_MS, rangeOf, slotAfter } from '../../panels/buckets.js';
import { type Breakdown, keysOf } from '../measurement.js';
import { conditionsOf } from '../measurement-sql.js';
import type { PanelRun } from '../panel-engine.js';
import { sameValues } from './duckdb-dialect.js';
import { COUNTED_IDS, labelOf } from './index-coverage.js';
import { type CountsByRank, Source } from './source.js';

/** A scanner has a counter for each group. Where there would be more groups, it takes some of the buckets at a time. */
const MAX_GROUPS = 4_000_000;
/** What one bucket may have. A scanner's arithmetic holds only below 2^28. */
const MAX_GROUPS_IN_BUCKET = 2 ** 27;
const COUNTED_TABLES = ['totals', 'pages', 'events', 'campaigns'];

/** One scan of the index. */
interface Pass {
  readonly grouping: Grouping;
  /** A subquery of what the scanners' tasks have written, with the keys in place of the groups' numbers. */
  readonly read: (tasks: readonly { readonly output: string }[], columns: readonly string[]) => string;
}

/** Measures from the event index. DuckDB turns filters and keys into numbers and back, and the scanners count. */
export class IndexSource extends Source {
  private tables = 0;

  constructor(
    run: PanelRun,
    private readonly index: LocalIndex,
    private readonly work: Workspace,
  ) {
    super(run, work.session);
  }

  protected async sums(): Promise<string> {
    const { scanners } = this.work;
    const { measurement } = this.run;
    const keys = [...new Set([...keysOf(measurement), 'type'])];
    const selects: string[] = [];
    for (const { grouping, read } of await this.passes(keys, false)) {
      const sum = async (tables: readonly string[], columns: readonly string[]): Promise<string> => {
        const tasks = scanners
          .shareOut(this.index.paths)
          .map((paths) => ({ paths, grouping, tables, columns, output: this.work.newPath() }));
        await Promise.all(tasks.map((task) => this.work.scan('sum', task)));
        return read(tasks, columns);
      };
      const select = `SELECT ${keys.join(', ')}`;
      selects.push(`${select}, n AS events, 0::HUGEINT AS micros FROM ${await sum(COUNTED_TABLES, ['n'])}`);
      if (measurement.measures.some(({ of }) => of === 'micros'))
        selects.push(`${select}, 0, ${AMOUNT_SQL} FROM ${await sum(['amounts'], AMOUNT_PIECES)}`);
    }
    return `(${selects.join(' UNION ALL ')})`;
  }

  protected async countDistinct(keys: Breakdown, columns: readonly string[]): Promise<CountsByRank[]> {
    const { scanners } = this.work;
    const { paths } = this.index;
    const ids = columns.flatMap((column) => COUNTED_IDS[column] ?? []);
    const counts = ids.map((): CountsByRank => new Map());
    for (const { grouping, read } of await this.passes(keys, true)) {
      const tasksOfIds = ids.map((id) => {
        // Each task for users reads every row, where one for sessions reads only its own.
        const tasks = id === 'user' ? Math.ceil(scanners.count / 2) : scanners.count;
        const common = { paths, grouping, id, tasks, memoryBytes: scanners.memoryBytes };
        return Array.from({ length: tasks }, (_, task) => ({ ...common, task, output: this.work.newPath() }));
      });
      const longestFirst = tasksOfIds.flat().sort((first, second) => first.tasks - second.tasks);
      await Promise.all(longestFirst.map((task) => this.work.scan('countDistinct', task)));
      for (const [index, done] of tasksOfIds.entries()) {
        const rows = await this.select<{ rank: number; ids: bigint }>(
          `SELECT rank, sum(ids) AS ids FROM ${read(done, ['ids'])} found
           JOIN ranked ON ${sameValues(keys, 'found', 'ranked')} GROUP BY rank`,
        );
        for (const row of rows) counts[index]?.set(row.rank, Number(row.ids));
      }
    }
    return counts;
  }

  /**
   * Scanners know a group of events by one number. Its digits are the bucket, and for each dictionary a code for the
   * values of the keys that are read from it. With `isRanked`, only the values in the table `ranked` get a code.
   */
  private async passes(keys: readonly string[], isRanked: boolean): Promise<Pass[]> {
    const conditions = conditionsOf(this.run.measurement, this.dialect);
    const lookups: Grouping['lookups'][number][] = [];
    const joins: string[] = [];
    let stride = 1;
    for (const [label, dictionary] of this.index.dictionaries) {
      const own = keys.filter((key) => labelOf(key, keys) === label);
      const where = conditions.filter(({ column }) => labelOf(column, []) === label).map(({ sql }) => sql);
      if (own.length === 0 && where.length === 0) continue;
      if (isRanked && own.length > 0)
        where.push(`EXISTS (FROM ranked WHERE ${sameValues(own, 'known', 'ranked')})`);
      const { table, codes, number } = await this.makeCodes(label, dictionary, own, where);
      const path = await this.work.save(
        `SELECT ${number} AS number, code * ${stride} AS value FROM ${table}`,
      );
      lookups.push({ column: label, path, size: dictionary.size });
      if (own.length > 0) joins.push(`JOIN ${table} ON ${table}.code = grp // ${stride} % ${codes}`);
      stride *= codes;
    }
    if (stride > MAX_GROUPS_IN_BUCKET) throw new Error('The keys have too many combinations for the index.');
    const bucketsPerPass = Math.ceil(MAX_GROUPS / stride);
    return chunk(this.run.buckets, bucketsPerPass).map((buckets, pass) => ({
      grouping: {
        groups: stride * buckets.length,
        slots: [
          ...buckets.map(({ fromMs }) => Math.floor(fromMs / SLOT_MS)),
          slotAfter(rangeOf(buckets).toMs),
        ],
        bucketStride: stride,
        cut: this.index.cut,
        lookups,
      },
      read: (tasks, columns) => {
        const written = scanIntegers(this.dialect.bind(tasks.map(({ output }) => output)), [
          'grp',
          ...columns,
        ]);
        return `(SELECT ${[...keys, ...columns].join(', ')}
          FROM (SELECT *, (${pass * bucketsPerPass} + grp // ${stride})::INTEGER AS bucket FROM ${written})
          ${joins.join(' ')})`;
      },
    }));
  }

  /** Makes a table with a `code` for each value of the keys. Selecting `number` from it gives each allowed number a row. */
  private async makeCodes(
    label: Label,
    { paths }: LocalDictionary,
    keys: readonly string[],
    where: readonly string[],
  ): Promise<{ table: string; codes: number; number: string }> {
    const table = `codes${this.tables++}`;
    const stored = paths.length === 0 ? '' : ` UNION ALL ${selectValues(label, this.dialect.bind(paths))}`;
    const allowed = `FROM (${noValue(label)}${stored}) known WHERE ${where.join(' AND ') || 'true'}`;
    // With all of the dictionary's columns, as for a list of pages, a value has one number and there is nothing to group.
    const isWholeValue = DICTIONARIES[label].every((column) => keys.includes(column));
    const values = isWholeValue
      ? allowed
      : `SELECT ${[...keys, 'list(number) AS numbers'].join(', ')} ${allowed} GROUP BY ALL`;
    const [made] = await this.select<{ Count: bigint }>(
      `CREATE TEMP TABLE ${table} AS SELECT *, row_number() OVER () - 1 AS code FROM (${values})`,
    );
    return {
      table,
      codes: Math.max(1, Number(made?.Count)),
      number: isWholeValue ? 'number' : 'unnest(numbers)',
    };
  }
}
