import type { Item, TimeWindow } from '#aws';
import { compareCodePoints, timeOfKey } from '#core';
import { type ActivityEvent, type ActivityRead, activityPosition } from '../../events/index.js';

/** An event that is being moved is stored under its old key and its new one. */
const MAX_COPIES = 2;
const ALL_ITEMS = 1_000_000;

export function currentPosition({ event }: Item): string {
  return activityPosition(JSON.parse(event?.S ?? '') as ActivityEvent);
}

/**
 * Reads a user's activity as it will be once all of it has today's keys, so that pages neither repeat nor miss an
 * event that is moved between them. A move keeps the millisecond, so those at a page's two ends are read whole.
 */
export async function readAsMoved(read: ActivityRead, window: TimeWindow, count: number): Promise<Item[]> {
  const { from = 0, to = Infinity, cursor } = window;
  const readWhole = async (position: string | undefined): Promise<Item[]> => {
    const at = position === undefined ? NaN : timeOfKey(position);
    return at >= from && at < to ? await read({ from: at, to: at + 1 }, ALL_ITEMS) : [];
  };
  const end = cursor === undefined ? window.to : Math.min(to, timeOfKey(cursor));
  const earlier = await read({ from, to: end }, MAX_COPIES * count);
  const items = [...(await readWhole(cursor)), ...earlier, ...(await readWhole(earlier.at(-1)?.position?.S))];
  return [...new Map(items.map((item) => [currentPosition(item), item]))]
    .filter(([position]) => cursor === undefined || compareCodePoints(position, cursor) < 0)
    .sort(([first], [second]) => compareCodePoints(second, first))
    .slice(0, count)
    .map(([position, item]) => ({ ...item, position: { S: position } }));
}
