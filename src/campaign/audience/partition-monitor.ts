import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { z } from 'zod';
import { Clock, MINUTE_MS, formatInstant, instantTextSchema } from '#core';
import { Metrics, TaskRunner } from '#runtime';

/** Four times the usual cost of a feed: 16 KB of rows. */
const OVERSIZED_READ_UNITS = 2;
/** No person asks this often. Thirty instances at this rate would use half of a DynamoDB partition's reads. */
const HOT_REQUESTS_PER_SECOND = 100;
const REMEMBERED_USERS = 100;
/** So that an erased user leaves every instance within a quarter of an hour. */
const REMEMBERED_MS = 14 * MINUTE_MS;

export const partitionReportSchema = z.object({
  oversized: z.array(
    z.object({ userId: z.string(), rows: z.int(), readUnits: z.number(), seenAt: instantTextSchema }),
  ),
  hot: z.array(z.object({ userId: z.string(), requestsPerSecond: z.int(), seenAt: instantTextSchema })),
});
export type PartitionReport = z.infer<typeof partitionReportSchema>;

/** Counts costly user partitions, and remembers the latest in memory, since logs and labels hold no user ids. */
@Injectable()
export class PartitionMonitor implements OnApplicationBootstrap {
  private readonly oversized = new Map<string, PartitionReport['oversized'][number]>();
  private readonly hot = new Map<string, PartitionReport['hot'][number]>();
  private readonly requestsThisSecond = new Map<string, number>();
  private second = 0;
  private readonly sightings: Counter;

  constructor(
    private readonly clock: Clock,
    private readonly tasks: TaskRunner,
    metrics: Metrics,
  ) {
    this.sightings = metrics.counter(
      'feed_costly_partitions_total',
      'Reads of oversized partitions, and seconds of hot ones.',
      ['kind'],
    );
    for (const kind of ['hot', 'oversized']) this.sightings.inc({ kind }, 0);
  }

  onApplicationBootstrap(): void {
    this.tasks.every({ name: 'forget-costly-partitions', intervalMs: MINUTE_MS }, () =>
      Promise.resolve(this.forgetOld()),
    );
  }

  countRequest(userId: string): void {
    const second = Math.floor(this.clock.monotonic() / 1000);
    if (second !== this.second) this.requestsThisSecond.clear();
    this.second = second;
    const requestsPerSecond = (this.requestsThisSecond.get(userId) ?? 0) + 1;
    this.requestsThisSecond.set(userId, requestsPerSecond);
    if (requestsPerSecond < HOT_REQUESTS_PER_SECOND) return;
    if (requestsPerSecond === HOT_REQUESTS_PER_SECOND) this.sightings.inc({ kind: 'hot' });
    remember(this.hot, { userId, requestsPerSecond, seenAt: formatInstant(this.clock.now()) });
  }

  countSize(userId: string, rows: number, readUnits: number): void {
    if (readUnits <= OVERSIZED_READ_UNITS) return;
    this.sightings.inc({ kind: 'oversized' });
    remember(this.oversized, { userId, rows, readUnits, seenAt: formatInstant(this.clock.now()) });
  }

  report(): PartitionReport {
    return { oversized: [...this.oversized.values()].reverse(), hot: [...this.hot.values()].reverse() };
  }

  private forgetOld(): void {
    if (this.clock.monotonic() >= (this.second + 1) * 1000) this.requestsThisSecond.clear();
    for (const latest of [this.oversized, this.hot])
      for (const { userId, seenAt } of latest.values())
        if (Date.parse(seenAt) < this.clock.now() - REMEMBERED_MS) latest.delete(userId);
  }
}

function remember<Sighting extends { userId: string }>(
  latest: Map<string, Sighting>,
  sighting: Sighting,
): void {
  latest.delete(sighting.userId);
  latest.set(sighting.userId, sighting);
  const [oldest = ''] = latest.keys();
  if (latest.size > REMEMBERED_USERS) latest.delete(oldest);
}
