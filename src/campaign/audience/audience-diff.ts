import type { Session } from '#duckdb';

export type Mode = 'replace' | 'add' | 'remove';

export interface DiffFiles {
  /** The uploaded ids, one a line. */
  readonly listed: string;
  /** The members of the version before; an empty file if there is none. */
  readonly before: string;
}

export interface DiffCounts {
  readonly users: number;
  readonly added: number;
  readonly removed: number;
}

/** Every option is given, since what DuckDB guesses by itself would retype ids. */
const PLAIN_TSV =
  "delim = '\t', quote = '', escape = '', header = false, new_line = '\\n', auto_detect = false";
const AS_PLAIN_TSV = "(FORMAT csv, DELIMITER '\t', QUOTE '', ESCAPE '', HEADER false, PRESERVE_ORDER true)";

const IS_MEMBER: Record<Mode, string> = {
  replace: 'listed',
  add: 'listed OR was_member',
  remove: 'was_member AND NOT listed',
};

/** Works out who joins and who leaves, into a table of the session. */
export async function diffAudience(session: Session, files: DiffFiles, mode: Mode): Promise<DiffCounts> {
  // One aggregation both drops repeats and matches the two files, and it spills to disk well.
  await session.query(
    `CREATE TEMP TABLE diff AS
     SELECT id, version, was_member, ${IS_MEMBER[mode]} AS is_member
     FROM (
       SELECT id, max(version) AS version, bool_or(member) AS was_member, bool_or(version = 0) AS listed
       FROM (
         FROM read_csv($before, columns = {member: BOOLEAN, version: INTEGER, id: VARCHAR}, ${PLAIN_TSV})
         UNION ALL
         SELECT false, 0, id FROM read_csv($listed, columns = {id: VARCHAR}, ${PLAIN_TSV})
       )
       GROUP BY id
     )`,
    { ...files },
  );
  const [counts] = await session.query<Record<keyof DiffCounts, bigint>>(
    `SELECT count(*) FILTER (is_member) AS users,
            count(*) FILTER (is_member AND NOT was_member) AS added,
            count(*) FILTER (was_member AND NOT is_member) AS removed
     FROM diff`,
  );
  return { users: Number(counts?.users), added: Number(counts?.added), removed: Number(counts?.removed) };
}

/** Sorted, so that a worker that has lost its lease unawares writes the same bytes as its successor. */
export async function writeDiff(
  session: Session,
  version: number,
  paths: { members: string; changes: string },
): Promise<void> {
  await session.query(
    `COPY (SELECT is_member::INTEGER, version, id FROM diff WHERE is_member <> was_member ORDER BY id)
     TO $changes ${AS_PLAIN_TSV}`,
    paths,
  );
  await session.query(
    `COPY (SELECT is_member::INTEGER, if(is_member <> was_member, $version, version), id
           FROM diff WHERE is_member OR version > 0 ORDER BY id)
     TO $members ${AS_PLAIN_TSV}`,
    { ...paths, version },
  );
}

/** A replace this drastic is more often the wrong file, or half of one, than the intent. */
export function shrinksSuspiciously({ users, added, removed }: DiffCounts): boolean {
  return users * 2 < users - added + removed;
}
