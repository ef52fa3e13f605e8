import { timeKey } from '#core';
import { Random, times } from '../../../test/support/random.ts';
import { currentPosition, readAsMoved } from './moving-activity.js';

const newestFirst = (items) => items.toSorted((a, b) => (a.position.S < b.position.S ? 1 : -1));

function storedEvent(random, number) {
  const at = random.int(1, 4);
  const id = `e${number}`;
  const event = {
    S: JSON.stringify({
      at: new Date(at).toISOString(),
      type: 'click',
      id,
      campaignId: `c${random.int(0, 3)}`,
    }),
  };
  const old = { event, position: { S: timeKey(at, `click#${id}`) } };
  const moved = { event, position: { S: currentPosition(old) } };
  return { moved, states: [[old], [old, moved], [moved]] };
}

test.each(times(30, (seed) => seed))(
  'pages have each event once, whichever are moved between them (seed %d)',
  async (seed) => {
    const random = new Random(seed);
    const events = times(25, (number) => storedEvent(random, number));
    const read = ({ from, to = 1000 }, count) => {
      const stored = events.flatMap(({ states }) => states[0]);
      const inWindow = stored.filter(({ position: { S } }) => S >= timeKey(from) && S < timeKey(to));
      return Promise.resolve(newestFirst(inWindow).slice(0, count));
    };
    const size = random.int(1, 6);
    const seen = [];
    for (let isFull = true; isFull;) {
      for (const { states } of events) if (states.length > 1 && random.int(0, 3) === 0) states.shift();
      const page = await readAsMoved(read, { cursor: seen.at(-1)?.position.S }, size);
      seen.push(...page);
      isFull = page.length === size;
    }
    expect(seen).toEqual(newestFirst(events.map(({ moved }) => moved)));
  },
);
