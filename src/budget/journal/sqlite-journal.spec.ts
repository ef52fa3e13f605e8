import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { IdIndex } from './id-index.js';
import { SqliteJournal } from './sqlite-journal.js';

const folder = mkdtempSync(join(tmpdir(), 'endcap-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const MINUTE = 60_000;
const accepted = (id, amount) => ({ spend: { id, campaignId: 'c', amount }, day: '2027-01-01' });

test('a spend is pruned only once it is sent and 15 minutes old, and sequences never go back', () => {
  const path = join(folder, 'pruned');
  let journal = new SqliteJournal(path, 0);
  journal.commit(
    [accepted('a', 10n ** 18n - 1n), accepted('b', 1n)],
    [{ campaignId: 'c', total: 10n ** 18n }],
    0,
  );
  expect(journal.amountAccepted('c', 'a', 15 * MINUTE)).toBe(10n ** 18n - 1n);
  journal.markSent(1);
  expect([journal.prune(15 * MINUTE, 10), journal.prune(16 * MINUTE, 10)]).toEqual([0, 1]);
  journal.markSent(2);
  expect(journal.prune(16 * MINUTE, 10)).toBe(1);

  const { writer } = journal;
  journal.close();
  journal = new SqliteJournal(path, 16 * MINUTE);
  journal.commit([accepted('a', 5n)], [], 16 * MINUTE);
  expect([
    journal.writer,
    journal.totalOf('c'),
    journal.spendsAfter(0, 10).map(([sequence]) => sequence),
  ]).toEqual([writer, 10n ** 18n, [3]]);
  journal.close();
});

test('a spend stamped by a clock that ran ahead does not hold up the pruning of later ones', () => {
  const journal = new SqliteJournal(join(folder, 'ahead'), 0);
  journal.commit([accepted('ahead', 1n)], [], 1000 * MINUTE);
  journal.commit(
    ['a', 'b', 'c', 'd', 'e'].map((id) => accepted(id, 1n)),
    [],
    0,
  );
  journal.markSent(6);
  expect([1, 2, 3].map(() => journal.prune(16 * MINUTE, 2))).toEqual([1, 2, 2]);
  journal.close();
});

test('a journal from a newer release is refused', () => {
  const path = join(folder, 'newer');
  new Database(path).exec('PRAGMA user_version = 3').close();
  expect(() => new SqliteJournal(path, 0)).toThrow(/format version 3/);
});

test('the index finds every id across its segments, and forgets whole old ones', () => {
  const index = new IdIndex(1, 256);
  const sequences = Array.from({ length: 1000 }, (_, number) => number + 1);
  for (const sequence of sequences) index.add('c', `id-${sequence}`, sequence, sequence);
  const found = () =>
    sequences.filter((sequence) => index.candidates('c', `id-${sequence}`).includes(sequence));
  expect([found(), index.candidates('other', 'id-1')]).toEqual([sequences, []]);
  index.forgetBefore(500);
  expect(found()).toEqual(sequences.slice(410));
});
