import { checkSenders, isGivenUp, resumeChecks } from './giving-up.js';
import { MessageNumbers } from './message-numbers.js';
import { lowestPassedMark, newSender, withArrivals, withReport } from './sender.js';

const EMPTY = { events: 0, deadLetters: 0 };

const reported = (sender, mark, lastMessage) => withReport(sender, { mark, lastMessage }, []);
const arrived = (sender, ...numbers) =>
  withArrivals(
    sender,
    numbers.map((number) => [number, number]),
  );

test('a mark passes once every message before it has arrived, in any order and however often', () => {
  const waiting = arrived(reported(newSender('a'), 1, 3), 3, 1, 3, 4);
  expect(waiting.passedMark).toBe(0);
  expect(arrived(waiting, 2)).toMatchObject({ passedMark: 1, arrived: [[1, 4]], pending: [] });
  expect(lowestPassedMark([arrived(waiting, 2), newSender('b')])).toBe(0);
});

test('marks go on passing while ingestion is always some messages behind', () => {
  let sender = newSender('a');
  for (let second = 1; second <= 100; second++)
    sender = withArrivals(reported(sender, second, 10 * second), [[1, 10 * (second - 5)]]);
  expect(sender.passedMark).toBeGreaterThanOrEqual(90);
  expect(sender.pending.length).toBeLessThanOrEqual(2);
});

test('a report waits for the sends that are under way, and nobody waits for one that failed', async () => {
  const numbers = new MessageNumbers();
  const slow = Promise.withResolvers();
  const failing = numbers.use(2, () => slow.promise).catch(({ message }) => message);
  await numbers.use(1, async () => undefined);
  const settled = numbers.lastSettled();
  slow.reject(new Error('refused'));
  const report = { mark: 1, lastMessage: await settled };
  expect(withReport(arrived(newSender('a'), 3), report, numbers.failed).passedMark).toBe(1);
  expect(await failing).toBe('refused');
});

describe('giving up', () => {
  /** After how many further checks the first sender is given up, if within 200. */
  function checksUntilGivenUp(sendersAt, depths) {
    let checks = [];
    for (let count = 0; count <= 200; count++) {
      checks = checkSenders(checks, sendersAt(count), depths);
      if (isGivenUp(checks[0])) return count;
    }
    return undefined;
  }
  const silent = newSender('silent');
  const busy = (count) => ({ ...withArrivals(newSender('busy'), [[1, 50 * count]]), heartbeats: count });
  const missing = (count) => ({ ...arrived(reported(newSender('a'), 1, 2), 2), heartbeats: count });

  test('a new worker goes on from the stored count, but gives up only after a check of its own', () => {
    const resumed = resumeChecks([{ ...silent, stalledChecks: 3 }]);
    expect(isGivenUp(resumed[0])).toBe(false);
    expect(isGivenUp(checkSenders(resumed, [silent], EMPTY)[0])).toBe(true);
    expect(isGivenUp(checkSenders(resumed, [silent], { ...EMPTY, deadLetters: 1 })[0])).toBe(false);
    expect(isGivenUp(checkSenders(resumed, [{ ...silent, heartbeats: 1 }], EMPTY)[0])).toBe(false);
  });

  test.each([
    ['a silent sender, with an empty queue', () => [silent], EMPTY, 3],
    ['a silent sender, under constant load', (count) => [silent, busy(count)], { ...EMPTY, events: 20 }, 3],
    ['not behind a backlog', (count) => [silent, busy(count)], { ...EMPTY, events: 500 }, undefined],
    ['not while the queue is not read', () => [silent], { ...EMPTY, events: 1 }, undefined],
    ['not with a dead letter', () => [silent], { ...EMPTY, deadLetters: 1 }, undefined],
    ['a message that was sent, much later', (count) => [missing(count)], EMPTY, 100],
    ['never a sender that makes progress', (count) => [busy(count)], EMPTY, undefined],
  ])('%s', (_name, sendersAt, depths, expected) => {
    expect(checksUntilGivenUp(sendersAt, depths)).toBe(expected);
  });
});
