import type { Session } from '#duckdb';

export type Mode = 'replace' | 'add' | 'remove';

/** A layer, or the part of it that matters, on this disk. */
export interface LayerFile {
  readonly path: string;
  readonly version: number | undefined;
}

export interface DiffCounts {
  readonly added: number;
  readonly removed: number;
}

/** Every option is given, since what DuckDB guesses by itself would retype ids. */
const PLAIN_TSV =
  "delim = '\t', quote = '', escape = '', header = false, new_line = '\\n', auto_detect = false, hive_partitioning = false";
const LINE_COLUMNS = 'columns = {member: TINYINT, version: INTEGER, id: VARCHAR}';
const AS_PLAIN_TSV = "(FORMAT csv, DELIMITER '\t', QUOTE '', ESCAPE '', HEADER false, PRESERVE_ORDER true)";

const IS_MEMBER: Record<Mode, string> = {
  replace: 'listed',
  add: 'listed OR was_member',
  remove: 'was_member AND NOT listed',
};

/** A list this long does not lose every one of its users by chance. */
const MIN_USERS_TO_OVERLAP = 100;

/**
 * Works out who joins and who leaves, into a table of the session. `listed` is a file of the uploaded ids, one a line.
 */
export async function diffUpload(
  session: Session,
  listed: string,
  layers: readonly LayerFile[],
  mode: Mode,
): Promise<DiffCounts> {
  // One aggregation both drops repeats and matches the files, and it spills to disk well.
  await session.query(
    `CREATE TEMP TABLE diff AS
     SELECT id, newest // 2 AS version, listed, newest % 2 = 1 AS was_member, ${IS_MEMBER[mode]} AS is_member
     FROM (
       SELECT id, max(change) AS newest, min(change) = 0 AS listed
       FROM (${changesIn(layers)} UNION ALL SELECT id, 0 FROM read_csv($listed, columns = {id: VARCHAR}, ${PLAIN_TSV}))
       GROUP BY id
     )`,
    { listed, ...parametersOf(layers) },
  );
  return countDiff(session);
}

/** As `diffUpload`, for undoing some versions: each user goes back to how they stood before the first that changed them. */
export async function diffRevert(session: Session, changes: readonly LayerFile[]): Promise<DiffCounts> {
  await session.query(
    `CREATE TEMP TABLE diff AS
     SELECT id, max(change) // 2 AS version, max(change) % 2 = 1 AS was_member, min(change) % 2 = 0 AS is_member
     FROM (${changesIn(changes)})
     GROUP BY id`,
    parametersOf(changes),
  );
  return countDiff(session);
}

/** Counts the uploaded ids that differ from another only in letter case or Unicode form. */
export async function countLookalikes(session: Session): Promise<number> {
  const folded = 'lower(nfc_normalize(id))';
  // Hashes first: they are far cheaper to group, and most lists have no two alike.
  const [counted] = await session.query<{ ids: bigint }>(
    `SELECT coalesce(sum(ids), 0) AS ids
     FROM (
       SELECT count(*) AS ids FROM diff
       WHERE listed AND hash(${folded}) IN (SELECT hash(${folded}) FROM diff WHERE listed GROUP BY ALL HAVING count(*) > 1)
       GROUP BY ${folded} HAVING ids > 1
     )`,
  );
  return Number(counted?.ids);
}

/** Writes the session's difference as a version's changes. They are sorted, so that a reader can search and merge them. */
export async function writeChanges(session: Session, path: string): Promise<void> {
  await session.query(
    `COPY (SELECT is_member::INTEGER, version, id FROM diff WHERE is_member <> was_member ORDER BY id)
     TO $path ${AS_PLAIN_TSV}`,
    { path },
  );
}

/**
 * Splits a file of a list's targeting rows in two: the rows that put users on the list at `version`, sorted, and all the
 * others. Among those the removals come last, so that deleting them in order puts nobody back. Answers the members' number.
 */
export async function splitRows(
  session: Session,
  paths: Readonly<Record<'rows' | 'members' | 'obsolete', string>>,
  version: number,
): Promise<number> {
  const parameters = { ...paths, version };
  await session.query(
    `CREATE TEMP TABLE list_rows AS
     SELECT *, member = 1 AND version IS NOT DISTINCT FROM max(version) FILTER (version <= $version) OVER (PARTITION BY id) AS is_kept
     FROM read_csv($rows, ${LINE_COLUMNS}, ${PLAIN_TSV})`,
    parameters,
  );
  const lines = 'SELECT member, version, id FROM list_rows';
  await session.query(
    `COPY (${lines} WHERE NOT is_kept ORDER BY member DESC) TO $obsolete ${AS_PLAIN_TSV}`,
    parameters,
  );
  const [kept] = await session.query<{ Count: bigint }>(
    `COPY (${lines} WHERE is_kept ORDER BY id) TO $members ${AS_PLAIN_TSV}`,
    parameters,
  );
  return Number(kept?.Count);
}

/** Says why a replace looks like the wrong file, or half of one. Undefined if it does not. */
export function describeDrasticReplace(
  usersBefore: number,
  { added, removed }: DiffCounts,
): string | undefined {
  const users = usersBefore + added - removed;
  if (users * 2 < usersBefore) return `The audience would shrink from ${usersBefore} to ${users} users.`;
  if (removed < usersBefore || usersBefore < MIN_USERS_TO_OVERLAP) return undefined;
  return `None of the ${usersBefore} users on the list is in the file. It may hold another kind of id, or spell them another way.`;
}

/** Each line as an `id` and a `change`: twice its version, plus one for a member. The greatest is the newest. */
function changesIn(layers: readonly LayerFile[]): string {
  if (layers.length === 0) return "SELECT '' AS id, 0 AS change WHERE false";
  return `SELECT id, (2 * coalesce(nullif($versions[file_index::BIGINT + 1], 0), version) + member)::INTEGER AS change
          FROM read_csv($paths, ${LINE_COLUMNS}, ${PLAIN_TSV})`;
}

function parametersOf(layers: readonly LayerFile[]): { paths: string[]; versions: number[] } {
  return { paths: layers.map(({ path }) => path), versions: layers.map(({ version = 0 }) => version) };
}

async function countDiff(session: Session): Promise<DiffCounts> {
  const [counts] = await session.query<Record<keyof DiffCounts, bigint>>(
    `SELECT count(*) FILTER (is_member AND NOT was_member) AS added,
            count(*) FILTER (was_member AND NOT is_member) AS removed
     FROM diff`,
  );
  return { added: Number(counts?.added), removed: Number(counts?.removed) };
}
