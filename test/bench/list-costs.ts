import { statSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { defaultService, show } from './harness.ts';
import { list, serviceOnASink, timeImport } from './list-imports.ts';

/** Enough to include a snapshot. */
const ADDITIONS = 10;
const LOAD_MS = 600_000;
const CAMPAIGNS = 20;
const MAX_SEGMENT_ROWS = 10_000;

async function storedBytes(stack) {
  const keys = await stack.files('audiences/');
  return keys.reduce((sum, key) => sum + statSync(join(stack.filesFolder, key)).size, 0);
}

/** Its files are real. Its rows, which would take minutes and which a later import does not read, are passed over. */
async function load(service, id, rows) {
  const started = await service.startList(id, list(0, rows));
  await until(
    async () => {
      await service.stack.sql('UPDATE audience_chunks SET done = 1');
      return service.read(`/v1/imports/${started.id}`);
    },
    ({ status, users }) => status === 'done' && users === rows,
    LOAD_MS,
  );
}

async function addingOneUser(rows) {
  await using service = await serviceOnASink();
  await service.campaign('large', { targeted: true });
  await load(service, 'large', rows);
  show(`Files of a list of ${rows} ids, MB`, (await storedBytes(service.stack)) / 1e6);
  let [seconds, bytes] = [0, 0];
  for (let number = 0; number < ADDITIONS; number++) {
    const before = await storedBytes(service.stack);
    seconds = Math.max(seconds, (await timeImport(service, 'large', [`new${number}`], 'mode=add')).seconds);
    bytes = Math.max(bytes, (await storedBytes(service.stack)) - before);
  }
  show(`Adding one user, the slowest of ${ADDITIONS}, s`, seconds);
  show('  the most new bytes of files', bytes);
}

async function sharingASegment(rows) {
  await using service = await defaultService();
  await service.campaign('alone', { targeted: true });
  const alone = await timeImport(service, 'alone', list(0, rows));
  await service.segment('shared');
  for (const id of times(CAMPAIGNS, (number) => `c${number}`))
    await service.campaign(id, { targeted: true, segments: { include: ['shared'] } });
  const { writeUnits, sample } = await timeImport(service, '@shared', list(rows, rows));
  show(`Write units for a segment of ${rows}`, writeUnits);
  show("  as a multiple of one campaign's own list", writeUnits / alone.writeUnits);
  show('  campaigns that reach a member', (await service.feed(sample[0])).length);
}

export async function run({ rows = 10_000_000 }) {
  await addingOneUser(rows);
  await sharingASegment(Math.min(MAX_SEGMENT_ROWS, rows));
}
