import type { Catalogs } from '#catalog';
import type { Parameters, Session } from '#duckdb';
import { scanEvents } from '../fields/index.js';
import { queryFiles } from '../files/file-queries.js';
import type { EventFile } from '../files/file-rows.js';
import { SESSION_HASH } from './anonymise.js';

const NAMES_USER = 'user_id IN (SELECT unnest($userIds))';
const IS_IN_SESSION = 'user_id IS NULL AND session_id IN (SELECT unnest($sessionIds))';

/** How many events of a file name a user, or name no user and are in a session. */
interface SubjectCount {
  readonly userId: string | null;
  readonly sessionId: string;
  readonly events: bigint;
}

interface SessionOwner {
  readonly owner: string;
  readonly sessionId: string | null;
}

/** Sessions that are known only by the hashes of their ids. */
interface HashedSessions {
  readonly hashes: readonly string[];
  readonly salt: string;
}

/**
 * A search for some users' events. Those are the events that name them, and the events without a user in the same
 * sessions, such as the pages that a shopper saw before signing in.
 */
export class UserEvents {
  // What has been read of each file, by its id.
  private readonly holds = new Map<string, boolean>();
  private readonly counts = new Map<string, readonly SubjectCount[]>();

  private constructor(
    private readonly catalogs: Catalogs,
    private readonly userIds: readonly string[],
    /** For each session, the users who are in it, and its hash if it was searched for by that. */
    readonly sessionOwners: ReadonlyMap<string, ReadonlySet<string>>,
    /** The ids of the searched files that name any of the users. */
    readonly namingFileIds: ReadonlySet<string>,
  ) {}

  /** Reads the files to learn the users' sessions. */
  static async search(
    session: Session,
    catalogs: Catalogs,
    files: readonly EventFile[],
    userIds: readonly string[],
    { hashes, salt }: HashedSessions = { hashes: [], salt: '' },
  ): Promise<UserEvents> {
    const named = await queryFiles<SessionOwner>(
      session,
      catalogs,
      userIds.length === 0 ? [] : files,
      `SELECT DISTINCT filename, user_id AS owner, session_id AS sessionId FROM ${scanEvents('$paths')} WHERE ${NAMES_USER}`,
      { userIds },
    );
    const hashed = await queryFiles<SessionOwner>(
      session,
      catalogs,
      hashes.length === 0 ? [] : files,
      `SELECT DISTINCT filename, ${SESSION_HASH} AS owner, session_id AS sessionId FROM ${scanEvents('$paths')}
       WHERE user_id IS NULL AND owner IN (SELECT unnest($hashes))`,
      { hashes, salt },
    );
    const sessionOwners = new Map<string, Set<string>>();
    for (const { owner, sessionId } of [...named, ...hashed])
      if (sessionId !== null)
        sessionOwners.set(sessionId, (sessionOwners.get(sessionId) ?? new Set<string>()).add(owner));
    const naming = new Set(named.map(({ file }) => file.id));
    const events = new UserEvents(catalogs, userIds, sessionOwners, naming);
    // A file that names none of them must be read again for their sessions, if they have any.
    for (const { id } of files)
      if (naming.has(id) || sessionOwners.size === 0) events.holds.set(id, naming.has(id));
    return events;
  }

  get sessionIds(): string[] {
    return [...this.sessionOwners.keys()];
  }

  /** Which events are the users', in DuckDB's SQL. It takes `parameters`. */
  get condition(): string {
    return this.sessionOwners.size === 0 ? NAMES_USER : `(${NAMES_USER} OR ${IS_IN_SESSION})`;
  }

  get parameters(): Parameters {
    return { userIds: this.userIds, sessionIds: this.sessionIds };
  }

  /** How many of the events the files have, by their owners. It remembers what it has read. */
  async countIn(
    session: Session,
    files: readonly EventFile[],
  ): Promise<{ owners: Iterable<string>; events: number }[]> {
    const unread = files.filter(({ id }) => !this.counts.has(id));
    const sql = `SELECT filename, user_id AS userId, if(user_id IS NULL, session_id, NULL) AS sessionId, count(*) AS events
                 FROM ${scanEvents('$paths')} WHERE ${this.condition} GROUP BY filename, userId, sessionId`;
    const found = await queryFiles<SubjectCount>(session, this.catalogs, unread, sql, this.parameters);
    for (const [id, rows] of Map.groupBy(found, ({ file }) => file.id)) this.counts.set(id, rows);
    return files
      .flatMap(({ id }) => this.counts.get(id) ?? [])
      .map(({ userId, sessionId, events }) => ({
        owners: userId === null ? (this.sessionOwners.get(sessionId) ?? []) : [userId],
        events: Number(events),
      }));
  }

  /** Those of the files that hold any of the events. It remembers what it has read. */
  async holding(session: Session, files: readonly EventFile[]): Promise<EventFile[]> {
    const unread = files.filter(({ id }) => !this.holds.has(id));
    const sql = `SELECT DISTINCT filename FROM ${scanEvents('$paths')} WHERE ${this.condition}`;
    const found = await queryFiles(session, this.catalogs, unread, sql, this.parameters);
    for (const { id } of unread) this.holds.set(id, false);
    for (const { file } of found) this.holds.set(file.id, true);
    return files.filter(({ id }) => this.holds.get(id));
  }
}
