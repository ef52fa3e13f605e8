import { StartupError, pause } from '#runtime';
import type { ImportAnswer, ImportRemedy } from '../../imports/index.js';
import { ApiError, type Connection } from './connection.js';

const POLL_MS = 250;
/** The import goes on through a restart or an outage, so following it does too, for about this many polls. */
const MAX_MISSED_POLLS = 240;

const ADVICE: Partial<Record<ImportRemedy, string>> = {
  find_column: 'Name the column of ids with --column, or add --no-header if the file has no header.',
  choose_column: 'Name one exactly with --column.',
  name_charset: 'Save it as "CSV UTF-8", or name its encoding, as in --charset shift_jis.',
  declare_gzip: 'End its name in .gz.',
  allow_shrink: 'If that is meant, add --allow-shrink.',
  name_date_order: 'Add --date-order dmy or --date-order mdy, or write the year first, as in 2027-03-02.',
  name_decimal_mark: 'Add --decimal point or --decimal comma.',
};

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
  const faults = latest.errors.map(({ line, message, fix }) => {
    const advice = fix && ADVICE[fix.remedy];
    const text = advice === undefined ? message : `${fix?.cause} ${advice}`;
    return `\n  ${line === 0 ? '' : `line ${line}: `}${text}`;
  });
  throw new StartupError(`The import failed, and changed nothing.${faults.join('')}`);
}
