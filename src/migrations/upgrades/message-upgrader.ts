import { Injectable } from '@nestjs/common';
import { EventConsumer } from '../../events/index.js';
import { RESPELL_BATCH } from './event-file-format.js';

/** Respells the pages of events that release 0.1.0 left in the queue, or among the dead letters, as they are ingested. */
@Injectable()
export class MessageUpgrader {
  constructor(consumer: EventConsumer) {
    consumer.upgradeBatch = async (session, oldestVersion) =>
      oldestVersion === 1 && session.query(RESPELL_BATCH);
  }
}
