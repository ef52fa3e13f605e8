import { findWholeBatches, matchGroups } from './import-matching.js';

const job = (id, added, users, more) => ({ id, rows: added, added, users, finishedAt: 0, ...more });
const group = (name, events, users, more) => ({ name, events, users, lastAt: 0, ...more });
const match = (jobs, groups, timed = []) =>
  Object.fromEntries([...matchGroups(jobs, groups, timed)].map(([{ name }, found]) => [name, found.job.id]));

test('a group belongs to the one job that has its counts', () => {
  const jobs = [job('a', 5, 2), job('b', 5, 3), job('partly new', 4, 9, { rows: 10 }), job('gone', 7, 1)];
  expect(match(jobs, [group('x', 5, 3), group('y', 5, 2), group('z', 4, 3)])).toEqual({
    x: 'b',
    y: 'a',
    z: 'partly new',
  });
});

test('jobs with the same counts are told apart by their order, where it is known', () => {
  const jobs = [job('first', 5, 2), job('second', 5, 2)];
  expect(match(jobs, [group('x', 5, 2, { batch: 9 }), group('y', 5, 2, { batch: 4 })])).toEqual({
    x: 'second',
    y: 'first',
  });
  expect(match(jobs, [group('x', 5, 2, { batch: 9 }), group('y', 5, 2, { textDigest: 'd' })])).toEqual({});
  expect(match(jobs, [group('x', 5, 2, { batch: 9 })])).toEqual({});
});

test('live events with the same counts leave a job unmatched, unless its ids prove which are its own', () => {
  const live = group('live', 5, 2, { batch: 1 });
  expect(match([job('a', 5, 2)], [live, group('x', 5, 2, { batch: 2 })])).toEqual({});
  expect(match([job('a', 5, 2)], [live, group('x', 5, 2, { textDigest: 'd' })])).toEqual({ x: 'a' });
  expect(match([job('a', 5, 2)], [{ ...live, lastAt: 2 * 86_400_000 }])).toEqual({});
});

test('a match is inferred unless every group with its counts has the ids of an import', () => {
  const jobs = [job('first', 5, 2), job('second', 5, 2), job('other', 6, 2)];
  const groups = [
    group('live', 5, 2, { batch: 1 }),
    group('x', 5, 2, { batch: 2, textDigest: 'd' }),
    group('y', 6, 2, { textDigest: 'e' }),
  ];
  const matches = matchGroups(jobs, groups, []);
  expect(groups.map((each) => matches.get(each).isInferred)).toEqual([true, true, false]);
});

test('a group that could be live events is not matched, even if it is the first known to have entered after the job', () => {
  const jobs = [job('a', 1, 0, { finishedAt: 1000 })];
  const live = group('live', 1, 0, { batch: 5, isDoubtful: true });
  expect(match(jobs, [live])).toEqual({});
  expect(match(jobs, [live], [{ batch: 5, enteredAt: 1005 }])).toEqual({});
});

test('the times at which batches entered rule out those that came before or after the job’s', () => {
  const [a, b] = [job('a', 1, 0, { finishedAt: 1000 }), job('b', 1, 0, { finishedAt: 1200 })];
  const [x, y, z] = ['x', 'y', 'z'].map((name, index) => group(name, 1, 0, { batch: index + 1 }));
  const entered = (...times) =>
    times.flatMap((enteredAt, index) => (enteredAt ? [{ batch: index + 1, enteredAt }] : []));
  expect(match([a], [x], entered(600_000))).toEqual({});
  expect(match([a], [x, y, z], entered(1005, 1050))).toEqual({ x: 'a' });
  expect(match([a, b], [x, y, z], entered(1005, 1205, 1300))).toEqual({ x: 'a', y: 'b' });
  // A live batch that follows on the same day takes the place of the import's time.
  expect(match([a], [x, y], entered(undefined, 1050))).toEqual({});
});

test('a batch of a day or two is in doubt where an import’s events could be in other merged files', () => {
  const merged = (day, events, newestBatch) => ({ day, events, newestBatch, addedIn: 100 });
  const doubts = (files) => findWholeBatches(files, new Set([6])).map(({ isDoubtful }) => isDoubtful);
  const threeDays = [1, 2, 3].map((day) => merged(day, 2, 1));
  expect(doubts([...threeDays, merged(4, 6, 2), merged(5, 3, 3), merged(6, 4, 4)])).toEqual([false, true]);
  expect(
    doubts([merged(4, 6, 2), merged(5, 5, 3), { day: 6, events: 50, newestBatch: 4, addedIn: 4 }]),
  ).toEqual([false]);
});
