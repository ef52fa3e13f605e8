import { NO_BUDGET, settleLostFolders } from './budget.js';
import { SentTotal } from './sent-total.js';

const DAY = '2027-03-01';
const holding = {
  reported: 50n,
  sent: 20n,
  lease: 100n,
  charged: 0n,
  day: DAY,
  silentAt: 10,
  durability: 'queue',
};
const budgetWith = (fields) => ({
  ...NO_BUDGET,
  spent: 50n + (fields.charged ?? 0n),
  spentByDay: { [DAY]: 50n + (fields.charged ?? 0n) },
  holdings: { lost: { ...holding, ...fields } },
});
const final = (sum) => ({ finalSums: new Map([['lost', sum]]), onDisk: new Set() });
const onDisk = { finalSums: new Map(), onDisk: new Set(['lost']) };

test.each([
  ['more than it reported', {}, 70n],
  ['less than it reported', {}, 20n],
  ['less than a person had charged', { lease: 0n, charged: 100n }, 70n],
])('a lost folder counts as the ledger’s sum, if that is %s', (_name, fields, sum) => {
  expect(settleLostFolders(budgetWith(fields), final(sum), 0)).toEqual({
    ...NO_BUDGET,
    spent: sum,
    spentByDay: { [DAY]: sum },
  });
});

test.each([
  ['the ledger lacks spend that was sent', {}, final(19n)],
  ['its folder has gone back to disk', {}, onDisk],
  ['it was taken with disk', { durability: 'disk' }, final(70n)],
])('a lease is left to a person if %s', (_name, fields, fates) => {
  expect(settleLostFolders(budgetWith(fields), fates, 10)).toEqual(budgetWith({ durability: 'disk' }));
});

test('the sent total follows the queue although the latest spends are never sent', () => {
  const journal = { lastSequence: 0, sentThrough: 0 };
  const sent = new SentTotal(journal);
  const after = (lastSequence, sentThrough) => {
    Object.assign(journal, { lastSequence, sentThrough });
    return sent.update(BigInt(lastSequence));
  };
  expect([after(5, 4), after(9, 4), after(12, 11), after(20, 19)]).toEqual([0n, 0n, 5n, 12n]);
});
