import type { Clock } from '#core';
import type { Sighting } from '../../events/index.js';
import type { HeartbeatStore, JournalRecord, JournalRegistry } from './journal-stores.js';

/** One lock's length would do. The second allows for clocks that run at different rates, and gives a restart time. */
const SILENT_LOCKS = 2;

/** A worker's watch for journals whose locks have lapsed. It measures by its own monotonic clock, and compares no times. */
export class SilenceWatch {
  private sightings = new Map<string, Sighting>();
  private checkedAt: number | undefined;

  constructor(
    private readonly registry: JournalRegistry,
    private readonly heartbeats: HeartbeatStore,
    private readonly clock: Clock,
    private readonly intervalMs: number,
  ) {}

  /** Call it once in each interval. It answers the journals that it has declared lost. */
  async check(readJournals: () => Promise<readonly JournalRecord[]>): Promise<string[]> {
    const { checkedAt } = this;
    const isFirst = checkedAt === undefined;
    // A long gap may be a pause or an outage that the owners had too, and they need time to renew after it.
    const elapsedMs = isFirst ? 0 : Math.min(this.clock.monotonic() - checkedAt, 2 * this.intervalMs);
    const before = this.sightings;
    // If this check fails, the count starts again.
    this.sightings = new Map();
    const sightings = new Map<string, Sighting>();
    const lost: string[] = [];
    for (const { writer, generation, lockMs, isLost, silence } of await readJournals()) {
      if (lockMs === null || isLost) continue;
      const last = isFirst ? (silence ?? undefined) : before.get(writer);
      const heartbeat = last?.generation === generation ? await this.heartbeats.read(writer) : null;
      const silentMs =
        last !== undefined && isSame(last.heartbeat, heartbeat) ? last.silentMs + elapsedMs : 0;
      const sighting = { generation, heartbeat, silentMs };
      sightings.set(writer, sighting);
      if (silentMs < SILENT_LOCKS * lockMs) {
        if (silentMs > 0) await this.registry.recordSilence(writer, sighting);
        continue;
      }
      // Both writes are conditional, so an owner that has come back meanwhile keeps its lock.
      if (heartbeat && !(await this.heartbeats.revoke(writer, heartbeat))) continue;
      if (await this.registry.declareLost(writer, generation)) lost.push(writer);
    }
    this.sightings = sightings;
    this.checkedAt = this.clock.monotonic();
    return lost;
  }
}

function isSame(first: Sighting['heartbeat'], second: Sighting['heartbeat']): boolean {
  return (
    first !== null && second !== null && first?.token === second?.token && first?.count === second?.count
  );
}
