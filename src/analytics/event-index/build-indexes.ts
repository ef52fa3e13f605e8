import { type EventFile, scanEvents } from '../../events/index.js';
import { sameValues } from '../engines/sql/duckdb-dialect.js';
import { numberValues } from './dictionary.js';
import type { DictionaryFile } from './index-rows.js';
import { DICTIONARIES, DICTIONARY_NAMES, type Dictionary, SLOT_SQL, TABLES } from './layout.js';
import type { Workspace } from './workspace.js';

export interface BuiltIndexes {
  /** One for each group of files. */
  readonly paths: readonly string[];
  /** How many values each dictionary gained. They are in the session, for `selectAdded`. */
  readonly added: ReadonlyMap<Dictionary, number>;
}

/** Writes an index of each group of event files, in the workspace. It leaves out the events from `cutAtMs` on. */
export async function buildIndexes(
  work: Workspace,
  groups: readonly (readonly EventFile[])[],
  dictionaryFiles: readonly DictionaryFile[],
  cutAtMs?: number,
): Promise<BuiltIndexes> {
  const { session, pinned } = work;
  const parameters = {
    paths: await pinned.paths(groups.flat()),
    outputs: groups.flatMap((files, output) => files.map(() => output)),
  };
  const events = scanEvents('$paths');
  const added = new Map<Dictionary, number>();
  for (const name of DICTIONARY_NAMES)
    added.set(name, await numberValues(work, name, dictionaryFiles, events, parameters));
  await session.query(
    `CREATE TEMP TABLE numbered AS
     SELECT $outputs[file_index::INTEGER + 1]::INTEGER AS output, ${SLOT_SQL} AS slot, micros,
            ${DICTIONARY_NAMES.map((name) => `coalesce(${name}_numbers.number, 0) AS "${name}"`).join(', ')}
     FROM ${events} e
     ${DICTIONARY_NAMES.map((name) => `LEFT JOIN ${name}_numbers ON ${sameValues(DICTIONARIES[name], 'e', `${name}_numbers`)}`).join(' ')}
     ${cutAtMs === undefined ? '' : `WHERE at_ms < ${cutAtMs}`}`,
    parameters,
  );
  const tables: Record<string, string> = {};
  for (const [name, select] of Object.entries(TABLES)) tables[name] = await work.save(select);
  await session.query('DROP TABLE numbered');
  const paths = groups.map(() => work.newPath());
  await work.scan('pack', { tables, outputs: paths });
  return { paths, added };
}
