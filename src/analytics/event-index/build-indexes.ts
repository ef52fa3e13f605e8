import type { Parameters } from '#duckdb';
import { type EventFile, scanEvents } from '../../events/index.js';
import { sameValues } from '../engines/sql/duckdb-dialect.js';
import { SLOT_MS } from '../panels/buckets.js';
import { numberValues } from './dictionary.js';
import type { DictionaryFile, IndexState } from './index-rows.js';
import { DICTIONARIES, DICTIONARY_NAMES, type Dictionary, SLOT_SQL, TABLES } from './layout.js';
import type { Workspace } from './workspace.js';

/** The events to index, as SQL. */
export interface IndexedEvents {
  readonly events: string;
  /** Which index an event goes in, counted from 0. */
  readonly output: string;
  readonly outputs: number;
  readonly parameters: Parameters;
}

export interface BuiltIndexes {
  /** One for each output. */
  readonly paths: readonly string[];
  /** How many values each dictionary gained. They are in the session, for `selectAdded`. */
  readonly added: ReadonlyMap<Dictionary, number>;
}

/** For an index of each file. */
export async function eventsByFile(
  { pinned }: Workspace,
  files: readonly EventFile[],
): Promise<IndexedEvents> {
  const parameters = { paths: await pinned.paths(files) };
  return { events: scanEvents('$paths'), output: 'file_index', outputs: files.length, parameters };
}

/** For one index of what a period needs beyond the stored ones. */
export async function missingEvents(
  { session, pinned }: Workspace,
  { unindexed, cut }: IndexState,
): Promise<IndexedEvents> {
  const selects = unindexed.length === 0 ? [] : [`FROM ${scanEvents('$paths')}`];
  if (cut !== undefined && cut.files.length > 0) {
    // A table, since the events are read once for each dictionary, and these are few among many.
    await session.query(
      `CREATE TEMP TABLE last_slot AS FROM ${scanEvents('$paths')}
       WHERE at_ms BETWEEN ${cut.atMs - (cut.atMs % SLOT_MS)} AND ${cut.atMs}`,
      { paths: await pinned.paths(cut.files) },
    );
    selects.push('FROM last_slot');
  }
  const events = `(FROM (${selects.join(' UNION ALL ')}) ${cut ? `WHERE at_ms < ${cut.atMs}` : ''})`;
  return { events, output: '0', outputs: 1, parameters: { paths: await pinned.paths(unindexed) } };
}

/** Writes the indexes in the workspace. */
export async function buildIndexes(
  work: Workspace,
  { events, output, outputs, parameters }: IndexedEvents,
  dictionaryFiles: readonly DictionaryFile[],
): Promise<BuiltIndexes> {
  const { session } = work;
  const added = new Map<Dictionary, number>();
  for (const name of DICTIONARY_NAMES)
    added.set(name, await numberValues(work, name, dictionaryFiles, events, parameters));
  await session.query(
    `CREATE TEMP TABLE numbered AS
     SELECT ${output}::INTEGER AS output, ${SLOT_SQL} AS slot, micros,
            ${DICTIONARY_NAMES.map((name) => `coalesce(${name}_numbers.number, 0) AS "${name}"`).join(', ')}
     FROM ${events} e
     ${DICTIONARY_NAMES.map((name) => `LEFT JOIN ${name}_numbers ON ${sameValues(DICTIONARIES[name], 'e', `${name}_numbers`)}`).join(' ')}`,
    parameters,
  );
  const tables: Record<string, string> = {};
  for (const [name, select] of Object.entries(TABLES)) tables[name] = await work.save(select);
  await session.query('DROP TABLE numbered');
  const paths = Array.from({ length: outputs }, () => work.newPath());
  await work.scan('pack', { tables, outputs: paths });
  return { paths, added };
}
