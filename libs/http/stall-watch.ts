import type { IncomingMessage } from 'node:http';
import { BODY_TIMEOUT } from './problems.js';

/** In seconds. */
export interface Patience {
  readonly silence: number;
  readonly total: number;
}

interface Progress {
  readonly patience: Patience;
  bytesRead: number;
  silence: number;
  total: number;
}

/**
 * Fails the reader of a body whose sender has stopped. One timer serves all bodies, and it counts its own ticks, so
 * a pause of this process is not held against a sender.
 */
export class StallWatch {
  private readonly watched = new Map<IncomingMessage, Progress>();

  constructor() {
    setInterval(() => this.tick(), 1000).unref();
  }

  add(body: IncomingMessage, patience: Patience): void {
    this.watched.set(body, { patience, bytesRead: 0, silence: 0, total: 0 });
  }

  delete(body: IncomingMessage): void {
    this.watched.delete(body);
  }

  private tick(): void {
    for (const [body, progress] of this.watched) {
      const { bytesRead } = body.socket;
      // With bytes unread, it is the sender that waits: for a slow store, say.
      const isAwaited = !body.complete && body.readableLength === 0 && body.listenerCount('error') > 0;
      progress.silence = isAwaited && bytesRead === progress.bytesRead ? progress.silence + 1 : 0;
      progress.bytesRead = bytesRead;
      progress.total++;
      const reason = isAwaited ? whyTimedOut(progress) : undefined;
      if (reason === undefined) continue;
      this.watched.delete(body);
      // Not `destroy`, which would close the socket that has to carry the answer.
      body.emit('error', BODY_TIMEOUT.because(reason));
    }
  }
}

function whyTimedOut({ patience, silence, total }: Progress): string | undefined {
  if (silence >= patience.silence) return `Nothing of the body arrived for ${patience.silence} s.`;
  return total > patience.total ? `The body took more than ${patience.total} s to arrive.` : undefined;
}
