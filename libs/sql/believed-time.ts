import type { EntityManager } from 'typeorm';
import { HOUR_MS } from '#core';
import { CounterRow, currentValues } from './counters.js';
import { upsertAll } from './statements.js';

// If every clock jumps ahead, no instance can tell. So a worker notes the time once an hour, and a time far beyond the
// last note is believed only once it has lasted. A long stop looks the same, and only delays deletions by that day.

const BELIEVED_STEP_MS = 3 * HOUR_MS;
const HOURS_TO_BELIEVE = 24;

const BELIEVED_COUNTER = 'believed-time';
const DOUBT_COUNTER = 'hours-of-doubted-clock';

interface Belief {
  /** The last time that was believed. 0 in a new deployment. */
  readonly believedMs: number;
  /** The hourly notes in a row at which the clocks were far beyond it. */
  readonly doubtedHours: number;
}

function isBelieved({ believedMs, doubtedHours }: Belief, nowMs: number): boolean {
  return believedMs === 0 || nowMs <= believedMs + BELIEVED_STEP_MS || doubtedHours >= HOURS_TO_BELIEVE;
}

/** `nowMs`, or the time before its jump. For deleting what is old, which cannot be undone. */
export async function believedTime(db: EntityManager, nowMs: number): Promise<number> {
  const belief = await readBelief(db);
  return isBelieved(belief, nowMs) ? nowMs : belief.believedMs;
}

/** The hourly note. Answers whether the time is believed. */
export async function noteTime(db: EntityManager, nowMs: number): Promise<boolean> {
  const belief = await readBelief(db);
  const isSound = isBelieved(belief, nowMs);
  await upsertAll(db, CounterRow, [
    { name: BELIEVED_COUNTER, value: isSound ? nowMs : belief.believedMs },
    { name: DOUBT_COUNTER, value: isSound ? 0 : belief.doubtedHours + 1 },
  ]);
  return isSound;
}

async function readBelief(db: EntityManager): Promise<Belief> {
  const values = await currentValues(db, [BELIEVED_COUNTER, DOUBT_COUNTER]);
  return { believedMs: values.get(BELIEVED_COUNTER) ?? 0, doubtedHours: values.get(DOUBT_COUNTER) ?? 0 };
}
