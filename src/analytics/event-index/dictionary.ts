import type { Parameters } from '#duckdb';
import { PARQUET_OPTIONS, scanParquet } from '../../events/index.js';
import { sameValues } from '../engines/sql/duckdb-dialect.js';
import { type DictionaryFile, filesOf, nextNumber } from './index-rows.js';
import { DICTIONARIES, type Dictionary, MAX_NUMBER, hashesOf } from './layout.js';
import type { Workspace } from './workspace.js';

/** Small, since a look-up reads a whole row group for each hash that it finds. */
const ROW_GROUP_SIZE = 4096;
/** A smaller file is read whole in less time than it takes to ask a scanner. */
const MIN_SEARCHED_FILE_VALUES = 100_000;
const MAX_HASHES_FOUND = 300;
const MAX_SEARCHED_VALUES = 200_000;

export class NumbersExhaustedError extends Error {}

/** A hash only finds candidates, whose text is then compared. It is from MD5, since DuckDB's own may change between versions. */
function hashSql(dictionary: Dictionary): string {
  return `(md5_number_lower(${DICTIONARIES[dictionary][0]}) >> 33)::INTEGER`;
}

/**
 * Makes the table `NAME_numbers`, with a number for each of the dictionary's values in `events`. A known value keeps
 * its number, and a new one gets the next that is free. Answers how many are new.
 */
export async function numberValues(
  work: Workspace,
  dictionary: Dictionary,
  dictionaryFiles: readonly DictionaryFile[],
  events: string,
  parameters: Parameters,
): Promise<number> {
  const { session } = work;
  const columns = DICTIONARIES[dictionary];
  const list = columns.join(', ');
  const table = `${dictionary}_numbers`;
  // Sessions are numbered by time, so that a file's are close together. Other values go by frequency, so that common ones take few bytes.
  const position = dictionary === 'session' ? 'min(at_ms)' : '-count(*)';
  const [wanted] = await session.query<{ Count: bigint }>(
    `CREATE OR REPLACE TEMP TABLE wanted AS SELECT ${list}, ${position} AS position FROM ${events} WHERE ${columns[0]} IS NOT NULL GROUP BY ALL`,
    parameters,
  );
  const { select, paths } = await candidates(
    work,
    dictionary,
    filesOf(dictionaryFiles, dictionary),
    Number(wanted?.Count),
  );
  await session.query(
    `CREATE TEMP TABLE ${table} AS SELECT ${list}, number FROM (${select}) known SEMI JOIN wanted ON ${sameValues(columns, 'known', 'wanted')}`,
    paths,
  );
  const first = nextNumber(dictionaryFiles, dictionary);
  if (first + Number(wanted?.Count) > MAX_NUMBER) throw new NumbersExhaustedError();
  const [added] = await session.query<{ Count: bigint }>(
    `INSERT INTO ${table} SELECT ${list}, ${first - 1} + row_number() OVER (ORDER BY position)
     FROM wanted ANTI JOIN ${table} known ON ${sameValues(columns, 'known', 'wanted')}`,
  );
  return Number(added?.Count);
}

/** A query for the stored values that could be in the table `wanted`. Hashes rule out most of each large file unread. */
async function candidates(
  work: Workspace,
  dictionary: Dictionary,
  dictionaryFiles: readonly DictionaryFile[],
  values: number,
): Promise<{ select: string; paths: Parameters }> {
  const { scanners, pinned } = work;
  const searched =
    values > MAX_SEARCHED_VALUES
      ? []
      : dictionaryFiles.filter(({ valueCount }) => valueCount >= MIN_SEARCHED_FILE_VALUES);
  const found = new Map<DictionaryFile, number[] | null>();
  if (searched.length > 0) {
    const wanted = await work.save(
      `SELECT DISTINCT ${hashSql(dictionary)} AS hash FROM wanted ORDER BY hash`,
    );
    await Promise.all(
      scanners.shareOut(searched).map(async (some) => {
        const paths = await pinned.paths(some.map(hashesOf));
        const hashes = await work.scan('findHashes', { wanted, paths, limit: MAX_HASHES_FOUND });
        some.forEach((file, index) => found.set(file, hashes[index] ?? null));
      }),
    );
  }
  const read = values === 0 ? [] : dictionaryFiles.filter((file) => found.get(file)?.length !== 0);
  const paths = await pinned.paths(read);
  const selects = read.map((file, index) => {
    const hashes = found.get(file);
    return `${selectValues(dictionary, `$file${index}`)}${hashes ? ` WHERE hash IN (${hashes.join()})` : ''}`;
  });
  return {
    select: [`${noValue(dictionary)} WHERE false`, ...selects].join(' UNION ALL '),
    paths: Object.fromEntries(paths.map((path, index) => [`file${index}`, path])),
  };
}

/** `paths` is a parameter. */
export function selectValues(dictionary: Dictionary, paths: string): string {
  return `SELECT ${DICTIONARIES[dictionary].join(', ')}, number FROM ${scanParquet(paths)}`;
}

/** A query for the row of number 0, which stands for null. */
export function noValue(dictionary: Dictionary): string {
  return `SELECT ${DICTIONARIES[dictionary].map((name) => `NULL::VARCHAR AS ${name}`).join(', ')}, 0 AS number`;
}

/** The values that `numberValues` added, with the columns of a dictionary file. */
export function selectAdded(dictionary: Dictionary, dictionaryFiles: readonly DictionaryFile[]): string {
  return `SELECT *, ${hashSql(dictionary)} AS hash FROM ${dictionary}_numbers WHERE number >= ${nextNumber(dictionaryFiles, dictionary)}`;
}

/** Writes a dictionary file, and answers its path. */
export async function writeValues(work: Workspace, select: string, parameters?: Parameters): Promise<string> {
  const path = work.newPath();
  await work.session.query(
    `COPY (FROM (${select}) ORDER BY hash) TO $path (${PARQUET_OPTIONS}, PARQUET_VERSION V2, ROW_GROUP_SIZE ${ROW_GROUP_SIZE}, PRESERVE_ORDER true)`,
    { ...parameters, path },
  );
  return path;
}

/** Writes the file of hashes that goes with a dictionary file, and answers its path. */
export async function writeHashes(work: Workspace, values: string): Promise<string> {
  const hashes = await work.save(`SELECT 0 AS output, hash FROM ${scanParquet('$values')} ORDER BY hash`, {
    values,
  });
  const path = work.newPath();
  await work.scan('pack', { tables: { hashes }, outputs: [path] });
  return path;
}
