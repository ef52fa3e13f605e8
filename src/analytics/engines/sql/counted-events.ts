import { REPEATED_SPEND, respelled, scanParquet } from '../../../events/index.js';

/** The events that panels count, in today's spelling, with each one's place in `paths`, which is a parameter. */
export function scanCountedEvents(paths: string): string {
  return `(SELECT at_ms, type, user_id, session_id, ${respelled('domain')} AS domain, ${respelled('url')} AS url,
                  category, device, campaign_id, micros, file_index
           FROM ${scanParquet(paths)} WHERE type <> '${REPEATED_SPEND}')`;
}
