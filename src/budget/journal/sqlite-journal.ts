import { randomInt } from 'node:crypto';
import Database, { type Statement } from 'better-sqlite3';
import type { Micros } from '#core';
import { refuseNewerFormat } from '#runtime';
import type { ChargeList } from '../../events/index.js';
import { RECENT_WINDOW_MS } from '../../ledger/index.js';
import { IdIndex } from './id-index.js';
import { JOURNAL_FORMAT, JOURNAL_SCHEMA, type ListRow, listOf, toRows } from './journal-format.js';
import { JournalWriter } from './journal-writer.js';
import type { AcceptedSpend, EarlierSpend, SpendJournal } from './spend-journal.js';
import type { Transaction } from './writer-protocol.js';

const INSERT_ROW = 'INSERT INTO lists VALUES (?, ?, ?, ?, ?)';
const SET_TOTALS = 'REPLACE INTO accounts SELECT key, value, 1 FROM json_each(?)';
const DEREGISTER = 'UPDATE accounts SET registered = 0 WHERE budgetId IN (SELECT value FROM json_each(?))';

/**
 * The journal as a SQLite file. It is also the memory of recent ids, and the outbox to the ledger and analytics. Reads
 * are synchronous, and writes go through a thread.
 */
export class SqliteJournal implements SpendJournal {
  /** Names this data folder in budgets and in the ledger. */
  readonly writer: string;
  /** Raised every second while the folder is in use, so that a copy of it falls behind. */
  generation: number;
  /** Whether workers may have been told that they can write it off. */
  mayBeWrittenOff: boolean;
  /** The queue has confirmed every spend up to this sequence. It is stored with the next write: sending twice is harmless. */
  sentThrough: number;
  lastSequence: number;
  committing: Promise<void> | undefined;
  private storedSentThrough: number;
  /** Pruning skips the spends up to this sequence until the next start. A clock that ran ahead stamped them, so they never seem old. */
  private passedOver = 0;
  /** The last sequence of each budget that has had a spend since the start, on disk or on its way there. */
  private readonly lastSequences = new Map<string, number>();
  private readonly sequenceAtStart: number;
  /** The row that was last searched for an id. A repeated batch finds its ids side by side. */
  private searched: { readonly row: ListRow; readonly list: ChargeList | undefined } | undefined;
  private readonly db: Database.Database;
  private readonly thread: JournalWriter;
  private readonly index = new IdIndex(randomInt(2 ** 31));
  private readonly statements = new Map<string, Statement>();

  /** A file of an earlier format must have been upgraded. */
  constructor(path: string, nowMs: number) {
    this.db = new Database(path);
    this.thread = new JournalWriter(path);
    const format = this.db.pragma('user_version', { simple: true }) as number;
    refuseNewerFormat(`The spend journal ${path}`, format, JOURNAL_FORMAT);
    // Rows are read back once, within seconds, so the default 16 MB of cache would hold little of use.
    this.db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -1024');
    if (format === 0) this.db.transaction(() => this.db.exec(JOURNAL_SCHEMA))();
    const head = this.statement(
      'SELECT *, (SELECT max(lastSequence) FROM lists) AS last FROM journal',
    ).get() as Pick<this, 'writer' | 'generation' | 'sentThrough'> & {
      mayBeWrittenOff: number;
      last: number | null;
    };
    ({ writer: this.writer, generation: this.generation } = head);
    this.mayBeWrittenOff = head.mayBeWrittenOff === 1;
    this.storedSentThrough = this.sentThrough = head.sentThrough;
    this.sequenceAtStart = this.lastSequence = Math.max(head.last ?? 0, head.sentThrough);
    const recent = this.statement('SELECT * FROM lists WHERE acceptedAt >= ? ORDER BY lastSequence');
    for (const row of recent.iterate(nowMs - RECENT_WINDOW_MS) as Iterable<ListRow>) {
      const { ids = [], campaignIds = [], firstSequence = 0 } = listOf(row) ?? {};
      ids.forEach((id, place) =>
        this.index.add(campaignIds[place] ?? '', id, firstSequence + place, row.acceptedAt),
      );
    }
  }

  get unsentCount(): number {
    return this.lastSequence - this.sentThrough;
  }

  get isFailing(): boolean {
    return this.thread.isFailing;
  }

  async nextGeneration(mayBeWrittenOff: boolean): Promise<number> {
    const next = this.generation + 1;
    await this.write([
      ['UPDATE journal SET generation = ?, mayBeWrittenOff = ?', next, Number(mayBeWrittenOff)],
    ]);
    this.mayBeWrittenOff = mayBeWrittenOff;
    return (this.generation = next);
  }

  hasUnsent(budgetId: string): boolean {
    return (this.lastSequences.get(budgetId) ?? this.sequenceAtStart) > this.sentThrough;
  }

  findEarlier(campaignId: string, id: string, nowMs: number): EarlierSpend | undefined {
    for (const sequence of this.index.candidates(campaignId, id)) {
      const list = this.listWith(sequence, nowMs - RECENT_WINDOW_MS);
      const place = sequence - (list?.firstSequence ?? 0);
      if (list?.ids[place] === id && list.campaignIds[place] === campaignId)
        return { amount: BigInt(list.micros[place] ?? 0), sequence };
    }
    return undefined;
  }

  commit(
    spends: readonly AcceptedSpend[],
    totals: readonly { budgetId: string; total: Micros }[],
    nowMs: number,
  ): Promise<void> {
    const rows = toRows(spends, this.writer, this.lastSequence, nowMs);
    const last = this.lastSequence + spends.length;
    for (const { budgetId } of totals) this.lastSequences.set(budgetId, last);
    const totalsJson = totals.map(({ budgetId, total }) => `${JSON.stringify(budgetId)}:"${total}"`);
    const written = this.write([
      ...rows.map(
        ({ lastSequence, count, checksum, json }) =>
          [INSERT_ROW, lastSequence, count, nowMs, checksum, json] as const,
      ),
      [SET_TOTALS, `{${totalsJson.join()}}`],
    ]);
    return (this.committing = written.then(
      () => {
        this.committing = undefined;
        for (const { spend } of spends)
          this.index.add(spend.campaignId, spend.id, ++this.lastSequence, nowMs);
      },
      (error: unknown) => {
        this.committing = undefined;
        for (const { budgetId } of totals) this.lastSequences.set(budgetId, this.lastSequence);
        throw error;
      },
    ));
  }

  totalOf(budgetId: string): Micros {
    const select = this.statement('SELECT total FROM accounts WHERE budgetId = ?');
    return BigInt((select.pluck().get(budgetId) as string | undefined) ?? 0);
  }

  registeredBudgets(): string[] {
    return this.statement('SELECT budgetId FROM accounts WHERE registered').pluck().all() as string[];
  }

  deregister(budgetIds: readonly string[]): Promise<void> {
    return this.write([[DEREGISTER, JSON.stringify(budgetIds)]]);
  }

  /** The next rows, in order: at least one if there is any, and as many more as fit in `maxBytes`. */
  rowsAfter(sequence: number, maxBytes: number): ListRow[] {
    const select = this.statement(
      'SELECT *, octet_length(json) AS bytes FROM lists WHERE lastSequence BETWEEN ? AND ? ORDER BY lastSequence',
    );
    const rows: ListRow[] = [];
    let room = maxBytes;
    // The thread may have stored rows of which this side has not heard yet.
    for (const row of select.iterate(sequence + 1, this.lastSequence) as Iterable<
      ListRow & { bytes: number }
    >) {
      if ((room -= row.bytes) < 0 && rows.length > 0) break;
      rows.push(row);
    }
    return rows;
  }

  /** Deletes the oldest spends that are sent and no longer remembered, about `limit` at most. False if there were none. */
  async prune(nowMs: number, limit: number): Promise<boolean> {
    const cutoffMs = nowMs - RECENT_WINDOW_MS;
    this.index.forgetBefore(cutoffMs);
    const oldest = this.rowOf(this.passedOver + 1);
    if (oldest === undefined || oldest.lastSequence > this.sentThrough) return false;
    const through = Math.min(this.sentThrough, oldest.lastSequence + limit - 1);
    if (oldest.acceptedAt > nowMs + RECENT_WINDOW_MS) this.passedOver = through;
    else if (oldest.acceptedAt >= cutoffMs) return false;
    const prune = 'DELETE FROM lists WHERE lastSequence BETWEEN ? AND ? AND acceptedAt < ?';
    await this.write([[prune, oldest.lastSequence, through, cutoffMs]]);
    return true;
  }

  async close(): Promise<void> {
    try {
      if (this.sentThrough > this.storedSentThrough) await this.write([]);
    } finally {
      await this.thread.close();
      this.db.close();
    }
  }

  private async write(transaction: Transaction): Promise<void> {
    const { sentThrough } = this;
    if (sentThrough === this.storedSentThrough) return this.thread.commit(transaction);
    await this.thread.commit([...transaction, ['UPDATE journal SET sentThrough = ?', sentThrough]]);
    this.storedSentThrough = sentThrough;
  }

  private listWith(sequence: number, acceptedSince: number): ChargeList | undefined {
    const holds = ({ lastSequence, count }: ListRow): boolean =>
      sequence <= lastSequence && sequence > lastSequence - count;
    if (this.searched === undefined || !holds(this.searched.row)) {
      const row = this.rowOf(sequence);
      if (row === undefined || !holds(row)) return undefined;
      this.searched = { row, list: listOf(row) };
    }
    const { row, list } = this.searched;
    return row.acceptedAt < acceptedSince ? undefined : list;
  }

  /** The row that holds the sequence, or else the next one. */
  private rowOf(sequence: number): ListRow | undefined {
    const select = 'SELECT * FROM lists WHERE lastSequence >= ? ORDER BY lastSequence LIMIT 1';
    return this.statement(select).get(sequence) as ListRow | undefined;
  }

  private statement(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (statement === undefined) this.statements.set(sql, (statement = this.db.prepare(sql)));
    return statement;
  }
}
