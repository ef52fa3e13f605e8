// Database: sqlite
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Instance } from '../support/instance.ts';
import { walkMainPath } from '../support/main-path.ts';
import { scratchFolder, startEndcap } from '../support/processes.ts';

const folder = scratchFolder();
const started = [];
afterAll(async () => {
  await Promise.all(started.map((program) => program.stop('SIGKILL')));
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

test('the settings that `endcap local` prints join two instances to its stores', async () => {
  const local = startEndcap(['local'], { env: { ENDCAP_DATA_DIR: join(folder, 'stores') } });
  started.push(local);
  await local.waitFor(/^ready$/m);
  const printed = Object.fromEntries(
    [...local.stdout.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
  );
  const fleet = ['all', 'api'].map(
    (role) => new Instance({ role, env: { ...printed, ENDCAP_DATA_DIR: join(folder, role) } }),
  );
  started.push(...fleet);
  await Promise.all(fleet.map((instance) => instance.start()));
  expect(await walkMainPath(fleet)).toMatchObject([{ campaignId: 'sale', clicks: 1, spend: '0.5' }]);
});
