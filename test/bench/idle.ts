import { setTimeout } from 'node:timers/promises';
import { defaultService, show } from './harness.ts';

export async function run({ seconds = 60 }) {
  await using service = await defaultService();
  for (let number = 0; number < 3000; number++)
    await service.campaign(`c${number}`, { budget: { total: '100' }, stock: number < 300 ? 100 : null });
  // The first reads of the new campaigns are not idle cost.
  await setTimeout(15_000);
  const readUnits = async () =>
    [
      ...(await service.get('/metrics')).text.matchAll(/^endcap_dynamodb_units_total.*kind="read"} (.*)/gm),
    ].reduce((sum, [, units]) => sum + Number(units), 0);
  const before = await readUnits();
  await setTimeout(seconds * 1000);
  show(
    'Read units a second, for 3,000 live campaigns of which 300 have stock',
    ((await readUnits()) - before) / seconds,
  );
}
