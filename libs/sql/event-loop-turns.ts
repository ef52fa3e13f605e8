import { setImmediate } from 'node:timers/promises';
import type { EntitySubscriberInterface } from 'typeorm';

const MAX_HOLD_MS = 2;

/**
 * Lets requests in between SQLite's statements. Its driver is synchronous, so a transaction of many statements, and
 * all the work that waits behind it, would otherwise run as one turn of the event loop.
 */
export class EventLoopTurns implements EntitySubscriberInterface {
  private turn: { readonly beganAt: number; readonly ended: Promise<void> } | undefined;

  async beforeQuery(): Promise<void> {
    const now = performance.now();
    this.turn ??= { beganAt: now, ended: setImmediate().then(() => (this.turn = undefined)) };
    if (now - this.turn.beganAt > MAX_HOLD_MS) await this.turn.ended;
  }
}
