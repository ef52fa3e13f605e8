import { setImmediate } from 'node:timers/promises';
import { DAY_MS, MINUTE_MS, chunkByWeight, formatInstant } from '#core';
import { EARLIEST_EVENT_MS, countEvents } from '../../events/index.js';
import { type Sums, countDistinct, sumsSql, toMetrics } from './measures.js';
import type { Figures } from './panel-results.js';
import { bucketStarts } from './period.js';
import { type Scan, type TimeRange, overlapping } from './scan.js';

/** Since 1990, every zone's hours and days have begun on a quarter hour of UTC. */
const SLOT_MS = 15 * MINUTE_MS;
/** Buckets share no events, so they are counted a few at a time, in hash tables that never spill. */
const PASS_EVENTS = 10_000_000;
const PASS_MS = 400 * DAY_MS;

interface Bucket extends TimeRange {
  readonly start: string;
}

export async function timeseries(scan: Scan): Promise<Figures<'timeseries'>> {
  const buckets = await bucketsOf(scan);
  const { span, interval } = scan.query;
  const events = countEvents(overlapping(scan.files, span));
  const passMs = Math.min(PASS_MS, ((span.toMs - span.fromMs) * PASS_EVENTS) / events);
  const list: Figures<'timeseries'>['list'] = [];
  for (const pass of chunkByWeight(buckets, ({ fromMs, toMs }) => toMs - fromMs, { maxWeight: passMs })) {
    list.push(...(await measure(scan, pass)));
    scan.progress(list.length / buckets.length);
  }
  return { list, interval };
}

async function bucketsOf({ query: { span, interval } }: Scan): Promise<Bucket[]> {
  const starts: { start: string; atMs: number }[] = [];
  for (const { epochMilliseconds: atMs } of bucketStarts(span, interval)) {
    // Zone arithmetic for a year of hours would otherwise hold the event loop for a good part of a second.
    if (starts.push({ start: formatInstant(atMs, span.timeZone), atMs }) % 50 === 0) await setImmediate();
  }
  return starts.map(({ start, atMs }, index) => ({
    start,
    fromMs: Math.max(atMs, span.fromMs),
    toMs: starts[index + 1]?.atMs ?? span.toMs,
  }));
}

async function measure(scan: Scan, buckets: readonly Bucket[]): Promise<Figures<'timeseries'>['list']> {
  const range = {
    fromMs: Math.max(EARLIEST_EVENT_MS, buckets[0]?.fromMs ?? 0),
    toMs: buckets.at(-1)?.toMs ?? 0,
  };
  if (overlapping(scan.files, range).length === 0)
    return buckets.map(({ start }) => ({ start, ...toMetrics() }));
  // The zone stays out of SQL: each quarter hour is told its bucket, so one library decides all the boundaries.
  const bucketOfSlot = buckets.flatMap(({ fromMs, toMs }, index) =>
    Array.from({ length: Math.ceil((toMs - Math.max(fromMs, range.fromMs)) / SLOT_MS) }, () => index),
  );
  const key = `${scan.bind(bucketOfSlot)}[(at_ms - ${scan.bind(range.fromMs)}) // ${SLOT_MS} + 1]::SMALLINT`;
  const events = await scan.events(range);
  const sums = new Map(
    (await scan.select<Sums & { key: number }>(sumsSql(events, key))).map((row) => [row.key, row]),
  );
  const rows = countEvents(overlapping(scan.files, range));
  const sessions = await countDistinct(scan, { source: events, id: 'session_id', key, rows });
  const users = await countDistinct(scan, { source: events, id: 'user_id', key, rows });
  return buckets.map(({ start }, index) => ({
    start,
    ...toMetrics(sums.get(index), sessions.get(index), users.get(index)),
  }));
}
