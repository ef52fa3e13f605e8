import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
// The journal's thread runs a built file.
import { SqliteJournal } from '../dist/src/budget/journal/sqlite-journal.js';
import { times } from './support/random.ts';

const folder = mkdtempSync(join(tmpdir(), 'endcap-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const MINUTE = 60_000;
const accepted = (id, amount, more = {}) => ({
  spend: { id, campaignId: 'c', amount, ...more },
  day: '2027-01-01',
});
const sequencesIn = (journal) => journal.rowsAfter(0, Infinity).map(({ lastSequence }) => lastSequence);

test('a spend is pruned only once it is sent and 15 minutes old, and sequences never go back', async () => {
  const path = join(folder, 'pruned');
  let journal = new SqliteJournal(path, 0);
  await journal.commit([accepted('a', 10n ** 18n - 1n)], [], 0);
  await journal.commit([accepted('b', 1n)], [{ budgetId: 'c', total: 10n ** 18n }], 0);
  expect(journal.findEarlier('c', 'a', 15 * MINUTE)).toEqual({ amount: 10n ** 18n - 1n, sequence: 1 });
  expect(journal.findEarlier('c', 'a', 15 * MINUTE + 1)).toBeUndefined();
  const leftAfterPruning = async (nowMs) => {
    await journal.prune(nowMs, 10);
    return sequencesIn(journal);
  };
  journal.sentThrough = 1;
  expect(await leftAfterPruning(15 * MINUTE)).toEqual([1, 2]);
  expect(await leftAfterPruning(16 * MINUTE)).toEqual([2]);
  journal.sentThrough = 2;
  expect(await leftAfterPruning(16 * MINUTE)).toEqual([]);

  const { writer } = journal;
  await journal.close();
  journal = new SqliteJournal(path, 16 * MINUTE);
  await journal.commit([accepted('a', 5n)], [], 16 * MINUTE);
  expect([journal.writer, journal.totalOf('c'), sequencesIn(journal)]).toEqual([writer, 10n ** 18n, [3]]);
  await journal.close();
});

test('a spend stamped by a clock that ran ahead does not hold up the pruning of later ones', async () => {
  const journal = new SqliteJournal(join(folder, 'ahead'), 0);
  await journal.commit([accepted('ahead', 1n)], [], 1000 * MINUTE);
  for (const id of 'abcde') await journal.commit([accepted(id, 1n)], [], 0);
  journal.sentThrough = 6;
  while (await journal.prune(16 * MINUTE, 2));
  expect(sequencesIn(journal)).toEqual([1]);
  await journal.close();
});

test('every id of a large group is found with its own amount, before and after a restart', async () => {
  const path = join(folder, 'group');
  const spends = times(1000, (index) => accepted(`"\\é😀${index}`, BigInt(index + 1)));
  const found = (journal) => spends.map(({ spend }) => journal.findEarlier('c', spend.id, 0));
  const expected = spends.map(({ spend }, index) => ({ amount: spend.amount, sequence: index + 1 }));
  const journal = new SqliteJournal(path, 0);
  await journal.commit(spends, [], 0);
  expect(found(journal)).toEqual(expected);
  await journal.close();
  const reopened = new SqliteJournal(path, 0);
  expect(found(reopened)).toEqual(expected);
  await reopened.close();
});

test('the rows of the largest spends still fit in a message', async () => {
  const journal = new SqliteJournal(join(folder, 'large'), 0);
  const dimensions = { url: '😀'.repeat(2000) };
  await journal.commit(
    times(50, (index) => accepted(`s${index}`, 1n, { dimensions })),
    [],
    0,
  );
  const rows = journal.rowsAfter(0, Infinity);
  expect(Math.max(...rows.map(({ json }) => Buffer.byteLength(json)))).toBeLessThan(250_000);
  const lists = rows.map(({ json }) => JSON.parse(json));
  expect(
    lists.flatMap(({ ids, firstSequence }) => ids.map((id, place) => [id, firstSequence + place])),
  ).toEqual(times(50, (index) => [`s${index}`, index + 1]));
  await journal.close();
});

test('a journal from a newer release is refused', () => {
  const path = join(folder, 'newer');
  new Database(path).exec('PRAGMA user_version = 4').close();
  expect(() => new SqliteJournal(path, 0)).toThrow(/format version 4/);
});
