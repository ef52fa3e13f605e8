// Database: sqlite
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { runEndcap, scratchFolder } from '../support/processes.ts';

let env, service;
beforeEach(async () => {
  env = { ENDCAP_DATA_DIR: scratchFolder(), ENDCAP_ADMIN_KEY: '', PORT: '0' };
  service = await new Instance({ env }).start();
  [, service.key] = await service.child.waitFor(/Admin key +(\S+)/);
});
afterEach(async () => {
  await service.stop('SIGKILL');
  rmSync(env.ENDCAP_DATA_DIR, { recursive: true, force: true });
});

test('every store outlives kill -9, and the admin key is shown only once', async () => {
  await service.campaign('kept', { targeted: true, budget: { total: '10' } });
  await service.importList('kept', ['u1']);
  await service.spend('kept', 's1', '2.5');
  await service.send([{ id: 'e1', at: '2026-05-01T00:00:00Z', type: 'click' }]);
  await service.restart('SIGKILL');

  expect(service.child.output).not.toContain(service.key);
  expect(await service.feed('u1')).toContain('kept');
  expect(await service.spend('kept', 's1', '2.5')).toBe('duplicate');
  await until(
    () => service.budget('kept'),
    ({ spent, leased }) => spent === '2.5' && leased === '0',
  );
  await until(
    () => service.panel('summary'),
    ({ clicks, spend }) => clicks === 1 && spend === '2.5',
  );
});

test('a data folder from a newer release is refused', async () => {
  expect(await service.stop()).toBe(0);
  writeFileSync(join(env.ENDCAP_DATA_DIR, 'format-version'), '2\n');
  expect(await runEndcap(['serve'], { env })).toMatchObject({
    code: 1,
    output: expect.stringMatching(/format version 2.*Upgrade Endcap/),
  });
});
