import { type Lease, type Leases, pause } from '#runtime';

const TURN_LEASE = 'ingest-turn';
const CONFLICTS_BEFORE_TAKING_THE_TURN = 3;
const POLL_MS = 100;
const MAX_POLLS = 600;

/**
 * Waits until a batch may try to commit. A batch that has lost to others several times, such as a large import into
 * today, gets a lease that makes them wait for it. That only prevents starvation: the check at the commit keeps counts exact.
 */
export async function awaitTurn(leases: Leases, conflicts: number): Promise<Lease | undefined> {
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    if (conflicts >= CONFLICTS_BEFORE_TAKING_THE_TURN) {
      const lease = await leases.take(TURN_LEASE);
      if (lease !== undefined) return lease;
    } else if (!(await leases.isTaken(TURN_LEASE))) {
      break;
    }
    await pause(POLL_MS);
  }
  return undefined;
}
