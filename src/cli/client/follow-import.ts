import type { ImportAnswer } from '#imports';
import { StartupError, pause } from '#platform';
import { type Connection, Refusal } from './connection.js';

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
      const passing = error instanceof Refusal && (error.status === 0 || error.status >= 500);
      if (!passing || ++missed > MAX_MISSED_POLLS) throw error;
    }
    onProgress(latest);
  }
  if (latest.status === 'done') return latest;
  const faults = latest.errors.map(
    ({ line, message }) => `\n  ${line === 0 ? '' : `line ${line}: `}${inCommandTerms(message)}`,
  );
  throw new StartupError(`The import failed, and changed nothing.${faults.join('')}`);
}

/** The service advises in terms of query parameters and headers, which here are options. */
function inCommandTerms(message: string): string {
  return message
    .replaceAll('dateOrder=', '--date-order ')
    .replaceAll('decimal=', '--decimal ')
    .replace('allowShrink=true', '--allow-shrink')
    .replace('?column=', '--column')
    .replace('?header=false', '--no-header')
    .replace('"Content-Type: text/csv; charset=shift_jis"', '--charset shift_jis');
}
