import { join } from 'node:path';
import { checkAreasOf, fillWith } from './areas.ts';
import { Deployment } from './deployment.ts';

const [deployment, restored] = [new Deployment(), new Deployment()];

beforeAll(async () => {
  await fillWith('0.2.0', deployment);
  await restored.restoreFrom(deployment);
  await deployment.upgrade();
}, 900_000);

afterAll(() => Promise.all([deployment.remove(), restored.remove()]));

describe.each([
  ['upgraded in place', deployment],
  ['exported by 0.2.0, and restored', restored],
])('%s', (_, upgraded) => {
  beforeAll(() => upgraded.main.start());
  afterAll(() => upgraded.kill());

  checkAreasOf('0.2.0', upgraded);
});

test.each(['serve', 'export'])('0.2.0 refuses to %s the upgraded stores', async (command) => {
  const args = command === 'export' ? [command, join(deployment.folder, 'refused')] : [command];
  expect(await deployment.run(args, '0.2.0')).toMatchObject({
    code: 1,
    output: expect.stringMatching(/newer release/),
  });
});
