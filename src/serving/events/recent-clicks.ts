import { MINUTE_MS } from '#core';
import type { Outcome } from '../../budget/index.js';
import type { StoredEvent } from '../../events/index.js';

/** A click that is being charged, or has been. */
export interface ChargedClick {
  readonly id: string;
  readonly at: number;
  /** Settles when its charge has ended. It never rejects. */
  readonly outcome: Promise<Outcome>;
}

/** So many entries are remembered at least, and twice as many at most. A click has one for its user, and one for its session. */
const GENERATION_SIZE = 200_000;
/** How long after its window a click is remembered, for repeats that arrive late. */
const LATE_MS = 15 * MINUTE_MS;

/** Whether the click has cost money, or will when its sender has done as the outcome says. */
export function isChargeable(outcome: Outcome): boolean {
  return (
    outcome === 'accepted' || outcome === 'duplicate' || outcome === 'id_conflict' || outcome === 'retry'
  );
}

/** The charged clicks that this instance has seen lately. A window goes by the clicks' own times, however late they arrive. */
export class RecentClicks {
  /** By clicker, campaign and slot of time. A slot is as long as the window, so it has one charged click at most. */
  private newer = new Map<string, ChargedClick>();
  private older = new Map<string, ChargedClick>();
  private newerSince = -Infinity;

  constructor(private readonly windowMs: number) {}

  /** The other click that this one repeats. If there is none, this one is remembered, unless `outcome` refuses it. */
  admit(click: StoredEvent, outcome: Promise<Outcome>, nowMs: number): ChargedClick | undefined {
    const { id, userId, sessionId, campaignId } = click;
    if (this.windowMs === 0 || (userId ?? sessionId) === undefined) return undefined;
    this.forgetOld(nowMs);
    const at = Math.min(click.at, nowMs);
    const slot = Math.floor(at / this.windowMs);
    // It is judged by the first of these. A later click in its session may name no user.
    const clickers = [userId && `user ${userId}`, sessionId && `session ${sessionId}`].filter(Boolean);
    const keyOf = (someSlot: number, clicker = clickers[0]): string => `${someSlot} ${campaignId} ${clicker}`;
    const near = [slot - 1, slot, slot + 1]
      .map((someSlot) => keyOf(someSlot))
      .flatMap((key) => this.newer.get(key) ?? this.older.get(key) ?? [])
      .filter((other) => Math.abs(other.at - at) < this.windowMs);
    // The same click, sent again, goes on to the budget, which knows it.
    if (near.length > 0) return near.some((other) => other.id === id) ? undefined : near[0];
    const [clicks, charged] = [this.newer, { id, at, outcome }];
    const keys = clickers.map((clicker) => keyOf(slot, clicker)).filter((key) => !clicks.has(key));
    for (const key of keys) clicks.set(key, charged);
    void outcome.then((ended) => isChargeable(ended) || keys.forEach((key) => clicks.delete(key)));
    return undefined;
  }

  private forgetOld(nowMs: number): void {
    if (this.newer.size < GENERATION_SIZE && Math.abs(nowMs - this.newerSince) < this.windowMs + LATE_MS)
      return;
    this.older = this.newer;
    this.newer = new Map();
    this.newerSince = nowMs;
  }
}
