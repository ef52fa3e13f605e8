import { randomInt } from 'node:crypto';
import Database, { type Statement } from 'better-sqlite3';
import type { Micros } from '#core';
import { refuseNewerFormat } from '#runtime';
import { RECENT_WINDOW_MS } from '../../ledger/index.js';
import { IdIndex } from './id-index.js';
import type { AcceptedSpend, SpendJournal } from './spend-journal.js';

/** The script that makes each format from the one before. */
const FORMATS = [
  `
  CREATE TABLE journal (writer TEXT NOT NULL, sentThrough INTEGER NOT NULL) STRICT;
  CREATE TABLE accounts (campaignId TEXT PRIMARY KEY, total TEXT NOT NULL, registered INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE spends (
    sequence INTEGER PRIMARY KEY, at INTEGER NOT NULL, campaignId TEXT NOT NULL, id TEXT NOT NULL,
    micros INTEGER NOT NULL, day TEXT NOT NULL, userId TEXT
  ) STRICT;
  INSERT INTO journal VALUES (lower(hex(randomblob(9))), 0);`,
  `ALTER TABLE journal ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE spends ADD COLUMN delayMs INTEGER;
  ALTER TABLE spends ADD COLUMN dimensions TEXT;`,
];

export type JournalRow = [
  sequence: number,
  at: number,
  campaignId: string,
  id: string,
  micros: string,
  day: string,
  userId: string | null,
  /** From when it happened until it was accepted. Null in format 1. */
  delayMs: number | null,
  /** As JSON. */
  dimensions: string | null,
];

/** The journal as a SQLite file. It is also the memory of recent ids, and the outbox to the ledger and analytics. */
export class SqliteJournal implements SpendJournal {
  /** Names this data folder in budgets and in the ledger. */
  readonly writer: string;
  sentThrough: number;
  lastSequence: number;
  private isFailing = false;
  /** Pruning skips the spends up to this sequence until the next start. A clock that ran ahead stamped them, so they never seem old. */
  private passedOver = 0;
  /** The last sequence of each campaign that has had a spend since the start. */
  private readonly lastSequences = new Map<string, number>();
  private readonly sequenceAtStart: number;
  private readonly db: Database.Database;
  private readonly index = new IdIndex(randomInt(2 ** 31));
  private readonly statements = new Map<string, Statement>();

  constructor(path: string, nowMs: number) {
    this.db = new Database(path);
    refuseNewerFormat(`The spend journal ${path}`, this.formatVersion(), FORMATS.length);
    this.db.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    // Rows are appended, and read back once within seconds, so the default 16 MB of cache would hold little of use.
    this.db.pragma('cache_size = -4096');
    this.inTransaction(() => {
      for (const script of FORMATS.slice(this.formatVersion())) this.db.exec(script);
      this.db.pragma(`user_version = ${FORMATS.length}`);
    });
    const head = this.statement(
      'SELECT writer, sentThrough, (SELECT max(sequence) FROM spends) AS last FROM journal',
    ).get() as {
      writer: string;
      sentThrough: number;
      last: number | null;
    };
    ({ writer: this.writer, sentThrough: this.sentThrough } = head);
    this.sequenceAtStart = this.lastSequence = Math.max(head.last ?? 0, head.sentThrough);
    const recent = this.statement('SELECT campaignId, id, sequence, at FROM spends WHERE at >= ?').raw();
    for (const row of recent.iterate(nowMs - RECENT_WINDOW_MS))
      this.index.add(...(row as [string, string, number, number]));
  }

  get unsentCount(): number {
    return this.lastSequence - this.sentThrough;
  }

  /** Raised every second while the folder is in use, so that a copy of it falls behind. */
  get generation(): number {
    return this.statement('SELECT generation FROM journal').pluck().get() as number;
  }

  nextGeneration(): number {
    this.inTransaction(() => this.statement('UPDATE journal SET generation = generation + 1').run());
    return this.generation;
  }

  assertWritable(): void {
    if (this.isFailing) this.nextGeneration();
  }

  hasUnsent(campaignId: string): boolean {
    return (this.lastSequences.get(campaignId) ?? this.sequenceAtStart) > this.sentThrough;
  }

  amountAccepted(campaignId: string, id: string, nowMs: number): Micros | undefined {
    for (const sequence of this.index.candidates(campaignId, id)) {
      const confirm = this.statement(
        'SELECT micros FROM spends WHERE sequence = ? AND campaignId = ? AND id = ? AND at >= ?',
      );
      const micros = confirm
        .pluck()
        .safeIntegers()
        .get(sequence, campaignId, id, nowMs - RECENT_WINDOW_MS);
      if (micros !== undefined) return micros as Micros;
    }
    return undefined;
  }

  commit(
    spends: readonly AcceptedSpend[],
    totals: readonly { campaignId: string; total: Micros }[],
    nowMs: number,
  ): void {
    const insert = this.statement('INSERT INTO spends VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)');
    const register = this.statement('REPLACE INTO accounts VALUES (?, ?, 1)');
    this.inTransaction(() => {
      let sequence = this.lastSequence;
      for (const { spend, day } of spends) {
        const delayMs = Math.max(0, nowMs - (spend.at ?? nowMs));
        insert.run(
          ++sequence,
          nowMs,
          spend.campaignId,
          spend.id,
          spend.amount,
          day,
          spend.userId ?? null,
          delayMs,
          spend.dimensions === undefined ? null : JSON.stringify(spend.dimensions),
        );
      }
      for (const { campaignId, total } of totals) register.run(campaignId, total.toString());
    });
    for (const { spend } of spends) this.index.add(spend.campaignId, spend.id, ++this.lastSequence, nowMs);
    for (const { campaignId } of totals) this.lastSequences.set(campaignId, this.lastSequence);
  }

  totalOf(campaignId: string): Micros {
    return BigInt(
      (this.statement('SELECT total FROM accounts WHERE campaignId = ?').pluck().get(campaignId) as
        string | undefined) ?? 0,
    );
  }

  registeredCampaigns(): string[] {
    return this.statement('SELECT campaignId FROM accounts WHERE registered').pluck().all() as string[];
  }

  deregister(campaignIds: readonly string[]): void {
    const deregister = this.statement('UPDATE accounts SET registered = 0 WHERE campaignId = ?');
    this.inTransaction(() => campaignIds.forEach((campaignId) => deregister.run(campaignId)));
  }

  spendsAfter(sequence: number, limit: number): JournalRow[] {
    const select =
      'SELECT sequence, at, campaignId, id, CAST(micros AS TEXT), day, userId, delayMs, dimensions FROM spends WHERE sequence > ? ORDER BY sequence LIMIT ?';
    return this.statement(select).raw().all(sequence, limit) as JournalRow[];
  }

  markSent(throughSequence: number): void {
    this.statement('UPDATE journal SET sentThrough = ?').run(throughSequence);
    this.sentThrough = throughSequence;
  }

  /** Deletes up to `limit` of the oldest spends that are sent and no longer remembered, and answers how many. */
  prune(nowMs: number, limit: number): number {
    const cutoffMs = nowMs - RECENT_WINDOW_MS;
    this.index.forgetBefore(cutoffMs);
    const first = this.statement(
      'SELECT sequence, at FROM spends WHERE sequence > ? ORDER BY sequence LIMIT 1',
    );
    const oldest = first.get(this.passedOver) as { sequence: number; at: number } | undefined;
    if (oldest === undefined) return 0;
    const through = Math.min(this.sentThrough, oldest.sequence + limit - 1);
    if (oldest.at > nowMs + RECENT_WINDOW_MS) this.passedOver = through;
    const prune = this.statement('DELETE FROM spends WHERE sequence BETWEEN ? AND ? AND at < ?');
    return prune.run(oldest.sequence, through, cutoffMs).changes;
  }

  close(): void {
    this.db.close();
  }

  private formatVersion(): number {
    return this.db.pragma('user_version', { simple: true }) as number;
  }

  private statement(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (statement === undefined) this.statements.set(sql, (statement = this.db.prepare(sql)));
    return statement;
  }

  /** Not `db.transaction`, which builds four wrappers at each call. */
  private inTransaction(work: () => void): void {
    this.statement('BEGIN').run();
    this.isFailing = true;
    try {
      work();
      this.statement('COMMIT').run();
      this.isFailing = false;
    } finally {
      if (this.db.inTransaction) this.statement('ROLLBACK').run();
    }
  }
}
