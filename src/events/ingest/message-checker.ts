import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Tinypool } from 'tinypool';
import { chunkByWeight } from '#core';
import { type MessageHeader, checkMessages } from './message-check.js';

/** Checking this much holds the event loop for about a millisecond, so a quiet service starts no thread. */
const MAX_CHARACTERS_IN_PLACE = 50_000;
/** Copying this much to the thread takes about as long. */
const COPIED_AT_ONCE = { maxWeight: 2_000_000 };
const IDLE_MS = 60_000;

/** Parses and checks the event queue's messages on a thread, since that takes microseconds for each event. */
@Injectable()
export class MessageChecker implements OnApplicationShutdown {
  private readonly thread = new Tinypool({
    filename: new URL('./message-check.js', import.meta.url).href,
    name: checkMessages.name,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MS,
    execArgv: [],
  });

  /** Undefined for each body that is not a message of events. */
  async check(bodies: readonly string[]): Promise<(MessageHeader | undefined)[]> {
    if (bodies.reduce((sum, { length }) => sum + length, 0) <= MAX_CHARACTERS_IN_PLACE)
      return checkMessages(bodies);
    const headers: (MessageHeader | undefined)[] = [];
    for (const some of chunkByWeight(bodies, ({ length }) => length, COPIED_AT_ONCE))
      headers.push(...((await this.thread.run(some)) as ReturnType<typeof checkMessages>));
    return headers;
  }

  onApplicationShutdown(): Promise<void> {
    return this.thread.destroy();
  }
}
