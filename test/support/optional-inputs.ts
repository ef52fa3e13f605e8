// What some tests need and a checkout may lack. Jest runs the default export last, so that a run says what it left out.
import { existsSync } from 'node:fs';

/** A server on loopback, such as mysql://user:password@127.0.0.1:3306. Each stack makes a database of its own there. */
export const MYSQL_URL = process.env.ENDCAP_TEST_MYSQL_URL;

/** A copy of github.com/max-mapper/csv-spectrum. */
export const CSV_SPECTRUM_FOLDER = existsSync(process.env.CSV_SPECTRUM_FOLDER ?? '')
  ? process.env.CSV_SPECTRUM_FOLDER
  : undefined;

export default function reportSkipped() {
  if (MYSQL_URL === undefined)
    console.error(
      'Skipped: any test that needs MySQL. To run those, put scripts/with-mysql.sh before the command.',
    );
  if (CSV_SPECTRUM_FOLDER === undefined)
    console.error(
      'Skipped: the csv-spectrum cases. To run them, set CSV_SPECTRUM_FOLDER to a copy of github.com/max-mapper/csv-spectrum.',
    );
}
