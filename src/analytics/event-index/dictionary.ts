import type { Parameters } from '#duckdb';
import { PARQUET_OPTIONS, scanParquet } from '../../events/index.js';
import { sameValues } from '../engines/sql/duckdb-dialect.js';
import { type Part, nextNumber, partsOf } from './index-rows.js';
import { DICTIONARIES, type Dictionary, MAX_NUMBER, hashesOf } from './layout.js';
import type { Workspace } from './workspace.js';

/** Small, since a look-up reads a whole row group for each hash that it finds. */
const ROW_GROUP_SIZE = 4096;
/** A smaller part is read whole in less time than it takes to ask a scanner. */
const MIN_SEARCHED_ENTRIES = 100_000;
const MAX_HASHES_FOUND = 300;
const MAX_SEARCHED_VALUES = 200_000;

export class NumbersExhaustedError extends Error {}

/** Only finds candidates, and the text decides. DuckDB's own hash may change between its versions. */
function hashSql(dictionary: Dictionary): string {
  return `(md5_number_lower(${DICTIONARIES[dictionary][0]}) >> 33)::INTEGER`;
}

/**
 * Makes the table `NAME_numbers` for the values in `events`, with the numbers that the dictionary has for them, and
 * the next free ones for the rest. Answers how many those are.
 */
export async function numberValues(
  work: Workspace,
  dictionary: Dictionary,
  parts: readonly Part[],
  events: string,
  parameters: Parameters,
): Promise<number> {
  const { session } = work;
  const columns = DICTIONARIES[dictionary];
  const list = columns.join(', ');
  const table = `${dictionary}_numbers`;
  // A file's sessions are then close together, and the commonest of the others take the fewest bytes.
  const position = dictionary === 'session' ? 'min(at_ms)' : '-count(*)';
  const [wanted] = await session.query<{ Count: bigint }>(
    `CREATE OR REPLACE TEMP TABLE wanted AS SELECT ${list}, ${position} AS position FROM ${events} WHERE ${columns[0]} IS NOT NULL GROUP BY ALL`,
    parameters,
  );
  const { select, paths } = await candidates(
    work,
    dictionary,
    partsOf(parts, dictionary),
    Number(wanted?.Count),
  );
  await session.query(
    `CREATE TEMP TABLE ${table} AS SELECT ${list}, number FROM (${select}) known SEMI JOIN wanted ON ${sameValues(columns, 'known', 'wanted')}`,
    paths,
  );
  const first = nextNumber(parts, dictionary);
  if (first + Number(wanted?.Count) > MAX_NUMBER) throw new NumbersExhaustedError();
  const [added] = await session.query<{ Count: bigint }>(
    `INSERT INTO ${table} SELECT ${list}, ${first - 1} + row_number() OVER (ORDER BY position)
     FROM wanted ANTI JOIN ${table} known ON ${sameValues(columns, 'known', 'wanted')}`,
  );
  return Number(added?.Count);
}

/** The entries that could be in the table `wanted`. Few values cost little, even against years of sessions. */
async function candidates(
  work: Workspace,
  dictionary: Dictionary,
  parts: readonly Part[],
  values: number,
): Promise<{ select: string; paths: Parameters }> {
  const { scanners, pinned, signal } = work;
  const searched =
    values > MAX_SEARCHED_VALUES ? [] : parts.filter(({ entries }) => entries >= MIN_SEARCHED_ENTRIES);
  const found = new Map<Part, number[] | null>();
  if (searched.length > 0) {
    const wanted = await work.save(
      `SELECT DISTINCT ${hashSql(dictionary)} AS hash FROM wanted ORDER BY hash`,
    );
    await Promise.all(
      scanners.shareOut(searched).map(async (some) => {
        const paths = await pinned.paths(some.map(hashesOf));
        const hashes = await scanners.run('findHashes', { wanted, paths, limit: MAX_HASHES_FOUND }, signal);
        some.forEach((part, index) => found.set(part, hashes[index] ?? null));
      }),
    );
  }
  const read = values === 0 ? [] : parts.filter((part) => found.get(part)?.length !== 0);
  const paths = await pinned.paths(read);
  const selects = read.map((part, index) => {
    const hashes = found.get(part);
    return `${selectEntries(dictionary, `$part${index}`)}${hashes ? ` WHERE hash IN (${hashes.join()})` : ''}`;
  });
  return {
    select: [`${noEntry(dictionary)} WHERE false`, ...selects].join(' UNION ALL '),
    paths: Object.fromEntries(paths.map((path, index) => [`part${index}`, path])),
  };
}

/** `paths` is a parameter. */
export function selectEntries(dictionary: Dictionary, paths: string): string {
  return `SELECT ${DICTIONARIES[dictionary].join(', ')}, number FROM ${scanParquet(paths)}`;
}

/** What number 0 stands for. */
export function noEntry(dictionary: Dictionary): string {
  return `SELECT ${DICTIONARIES[dictionary].map((name) => `NULL::VARCHAR AS ${name}`).join(', ')}, 0 AS number`;
}

/** The entries that `numberValues` added, as a part has them. */
export function selectAdded(dictionary: Dictionary, parts: readonly Part[]): string {
  return `SELECT *, ${hashSql(dictionary)} AS hash FROM ${dictionary}_numbers WHERE number >= ${nextNumber(parts, dictionary)}`;
}

/** Answers the path of a part's entries. */
export async function writeEntries(
  work: Workspace,
  select: string,
  parameters?: Parameters,
): Promise<string> {
  const entries = work.newPath();
  await work.session.query(
    `COPY (FROM (${select}) ORDER BY hash) TO $entries (${PARQUET_OPTIONS}, PARQUET_VERSION V2, ROW_GROUP_SIZE ${ROW_GROUP_SIZE}, PRESERVE_ORDER true)`,
    { ...parameters, entries },
  );
  return entries;
}

/** Answers the path of the hashes that go with those entries. */
export async function writeHashes(work: Workspace, entries: string): Promise<string> {
  const hashes = await work.save(`SELECT 0 AS output, hash FROM ${scanParquet('$entries')} ORDER BY hash`, {
    entries,
  });
  const path = work.newPath();
  await work.scanners.run('pack', { tables: { hashes }, outputs: [path] }, work.signal);
  return path;
}
