import { StartupError, pause } from '#runtime';
import type { ImportAnswer } from '../../imports/index.js';
import { ApiError, type Connection } from './connection.js';
import { describeFailure } from './import-report.js';

const POLL_MS = 250;
/** The import goes on through a restart or an outage, so following it does too, for about this many polls. */
const MAX_MISSED_POLLS = 240;

/** Waits for an import to be done, and throws its errors if it fails. */
export async function followImport(
  connection: Connection,
  started: ImportAnswer,
  onProgress: (latest: ImportAnswer) => void,
): Promise<ImportAnswer> {
  let latest = started;
  for (let missed = 0; latest.status === 'queued' || latest.status === 'running';) {
    await pause(POLL_MS);
    try {
      latest = await connection.json<ImportAnswer>('GET', `/v1/imports/${started.id}`);
      missed = 0;
    } catch (error) {
      const passing = error instanceof ApiError && (error.status === 0 || error.status >= 500);
      if (!passing || ++missed > MAX_MISSED_POLLS) throw error;
    }
    onProgress(latest);
  }
  if (latest.status === 'done') return latest;
  throw new StartupError(describeFailure(latest).join('\n'));
}
