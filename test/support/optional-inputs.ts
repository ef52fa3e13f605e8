// What some tests need and a checkout may lack. Jest runs the default export last, so that a run says what it left out.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';

/** A server on loopback, such as mysql://user:password@127.0.0.1:3306. Each stack makes a database of its own there. */
export const MYSQL_URL = process.env.ENDCAP_TEST_MYSQL_URL;

/** A copy of github.com/max-mapper/csv-spectrum. */
export const CSV_SPECTRUM_FOLDER = existsSync(process.env.CSV_SPECTRUM_FOLDER ?? '')
  ? process.env.CSV_SPECTRUM_FOLDER
  : undefined;

/** Whether this user may mount a tmpfs, in a mount namespace that ends with its process. */
export function canMountVolumes() {
  const mount = ['mount', '-t', 'tmpfs', 'tmpfs', tmpdir()];
  return spawnSync('unshare', ['--map-root-user', '--mount', ...mount]).status === 0;
}

export default function reportSkipped() {
  if (MYSQL_URL === undefined)
    console.error(
      'Skipped: any test that needs MySQL. To run those, put scripts/with-mysql.sh before the command.',
    );
  if (!canMountVolumes())
    console.error(
      'Skipped: the tests on a full disk. They mount a small volume, which needs `unshare --map-root-user --mount`.',
    );
  if (CSV_SPECTRUM_FOLDER === undefined)
    console.error(
      'Skipped: the csv-spectrum cases. To run them, set CSV_SPECTRUM_FOLDER to a copy of github.com/max-mapper/csv-spectrum.',
    );
}
