import { until } from '../support/eventually.ts';
import { plant } from '../support/stored-text.ts';
import { expectText, useConsole } from './browser.ts';

const site = useConsole();

test('an admin sees what a damaged file holds up, and gives it up only after confirming', async () => {
  const { service, stack } = site;
  await service.campaign('spring', { targeted: true });
  const [key] = await stack.files(`audiences/${(await service.importList('spring', ['ann'])).id}/`);
  await plant(stack, key, 'rubbish');
  await service.get('/v1/campaigns/spring/audience').expect(500);

  const tab = await site.open('/');
  await tab.find('link', 'Damaged files').click();
  await expectText(
    tab.find('table', 'Damaged files'),
    `${key} The list of spring Downloads and imports of the list`,
  );
  await tab.press(`Give up ${key}`);
  await expectText(tab.find('dialog'), 'It loses its earlier versions');
  await tab.press('Cancel');
  expect((await service.read('/v1/damaged-files')).count).toBe(1);

  await tab.press(`Give up ${key}`);
  await tab.find('dialog').getByRole('button', { name: 'Give up' }).click();
  await expectText(tab.find('main'), 'No damaged files');
  await until(async () => (await service.get('/v1/campaigns/spring/audience')).ok);
  expect(await service.members('spring')).toEqual(['ann']);
});
