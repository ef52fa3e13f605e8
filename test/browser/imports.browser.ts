import { workbook } from '../support/workbook.ts';
import { HOSTILE, expectText, useConsole } from './browser.ts';

const site = useConsole({ ENDCAP_CURRENCY: 'EUR' });

const form = (tab) => tab.find('region', 'Import a history');
const errors = (tab) => tab.find('table', 'Errors');
const summaryOf = (from, to = from) => site.service.panel('summary', { period: { from, to } });
const importsWith = async (date) =>
  (await site.service.readAll('/v1/events/imports', 100)).filter(
    ({ dryRun, totals }) => !dryRun && totals?.from?.startsWith(date),
  );

async function check(tab, name, content) {
  await tab.chooseFile(name, content);
  await tab.press('Check the file');
}

test('columns and types are matched from what was found, and the import is confirmed and reverted', async () => {
  const tab = await site.open('/imports', await site.service.as('ann', 'manage', 'report'));
  await tab.fill({ 'Time zone': 'Asia/Tokyo' });
  const rows = [
    `When,Kind,Customer,Total: gross,${HOSTILE}`,
    '2024-01-10 10:00,purchase,u1,1980.30,x',
    '2024-01-10 11:00,constructor,u1,5,x',
    '2024-01-10 12:00,Return,u2,80,x',
  ];
  await check(tab, 'orders.csv', rows.join('\n'));
  await expectText(errors(tab), 'Match the fields under “Columns”');
  await tab.select({ Time: 'When', Type: 'Kind', 'User ID': 'Customer', Value: 'Total: gross' });
  await tab.press('Check the file');
  await tab.select({ '“purchase”': 'Conversion', '“constructor”': 'Skip these rows', '“Return”': 'Refund' });
  await tab.press('Check the file');
  await expectText(form(tab), 'Events in the file 2 New events 2 Users 2 Revenue in the file €1,900.30');
  await expectText(form(tab), `Not read ${HOSTILE} Rows skipped 1 of a skipped type`);
  await expectText(
    tab.find('table', 'The first events, as read'),
    'Jan 10, 2024, 10:00 AM GMT+9 conversion €1,980.30 u1',
  );
  expect(await summaryOf('2024-01-10')).toMatchObject({ conversions: 0 });

  await tab.find('button', 'Import 2 events').evaluate((button) => [button.click(), button.click()]);
  await expectText(form(tab), 'Imported 2 new events');
  expect(await importsWith('2024-01-10')).toHaveLength(1);
  const dashboard = '/dashboard?from=2024-01-10&to=2024-01-10&timeZone=Asia/Tokyo';
  await tab.go(dashboard);
  await expectText(tab.find('region', 'Summary'), 'Revenue €1,900.30 Refunds €80.00');

  await tab.go('/imports');
  await tab.find('row').filter({ hasText: 'Jan 10, 2024' }).getByRole('button', { name: 'Revert' }).click();
  await expectText(tab.find('dialog'), 'which added 2 events');
  await tab.submit('Revert');
  await expectText(tab.find('table', 'Earlier imports'), 'Reverted');
  await tab.go(dashboard);
  await expectText(tab.find('region', 'Summary'), 'Revenue €0.00 Refunds €0.00');
});

test('the revert of events that were recognised by their count describes them first', async () => {
  const { id } = await site.service.importEvents(
    'id,at,type\nguessed,2023-02-03 10:00,click',
    'fileName=old.csv',
  );
  await site.stack.sql('UPDATE history_imports SET isInferred = 1 WHERE id = ?', [id]);
  const tab = await site.open('/imports');
  const revert = tab.find('row').filter({ hasText: 'old.csv' }).getByRole('button', { name: 'Revert' });
  await revert.click();
  await tab.submit('Revert');
  await expectText(tab.find('row').filter({ hasText: `Revert of ${id.slice(0, 8)}` }), 'Failed');
  expect(await summaryOf('2023-02-03')).toMatchObject({ clicks: 1 });

  await revert.click();
  await expectText(tab.find('dialog'), 'It chose those from Feb 3, 2023');
  await tab.submit('Revert these events');
  await expectText(tab.find('row').filter({ hasText: 'old.csv' }), 'Reverted');
  expect(await summaryOf('2023-02-03')).toMatchObject({ clicks: 0 });
});

test('only what was checked can be imported', async () => {
  const tab = await site.open('/imports');
  await check(
    tab,
    'orders.xlsx',
    await workbook({
      Orders: [
        ['at', 'Net', 'Gross'],
        ['2024-02-10 10:00', 10, 12],
      ],
    }),
  );
  await tab.select({ Type: 'All rows are conversions' });
  await tab.press('Check the file');
  await expectText(errors(tab), 'Choose the column for “Value”, or “None”');
  await tab.select({ Value: 'Net' });
  await tab.press('Check the file');
  await expectText(form(tab), 'Revenue in the file €10.00');
  await tab.select({ Value: 'Gross' });
  await expectText(form(tab), 'Check the file again');
  expect(await tab.find('button', 'Import 1 event').count()).toBe(0);
  await tab.press('Check the file');
  await tab.press('Import 1 event');
  await expectText(form(tab), 'Imported 1 new event');
  expect(await summaryOf('2024-02-10')).toMatchObject({ revenue: '12' });

  // The next file inherits neither the type nor the column.
  await tab.press('Import another file');
  await check(tab, 'views.csv', 'at,type\n2024-02-20,view');
  await expectText(form(tab), 'Types 1 view');
});

test('an overlap names the earlier import, and has a way on', async () => {
  const monday = 'at,type,value\n2024-03-04 10:00,conversion,10\n2024-03-04 12:00,conversion,20';
  const { id } = await site.service.importEvents(monday);
  const tab = await site.open('/imports');
  await check(tab, 'tuesday.csv', `${monday}\n2024-03-05 10:00,conversion,5`);
  await expectText(errors(tab), `the import ${id.slice(0, 8)},`);
  await expectText(tab.find('table', 'Earlier imports'), id.slice(0, 8));
  await tab.select({ 'Rows equal to imported ones': 'Count them once' });
  await tab.press('Check the file');
  await tab.press('Import 1 event');
  await expectText(form(tab), 'Imported 1 new event');
  expect(await summaryOf('2024-03-04', '2024-03-05')).toMatchObject({ revenue: '35' });
});

test('unknown fields, stray values and an unusual time are each settled on the form', async () => {
  const tab = await site.open('/imports');
  await tab.fill({ 'Time pattern': '%Q' });
  await check(tab, 'log.jsonl', '{"at":"2024|04|02","type":"view","value":3,"context":{"ip":"x"}}');
  await expectText(tab.find('alert'), 'Time pattern');
  await tab.fill({ 'Time pattern': '%Y|%m|%d' });
  await tab.press('Check the file');
  await tab.field('Pass over the other fields').check();
  await tab.field('Pass over values on other types').check();
  await tab.press('Check the file');
  await expectText(form(tab), 'Types 1 view Not read context.ip');
});

test('after a lost answer, a check shows that nothing is left to import', async () => {
  const content = 'at,type\n2024-05-02,view';
  const tab = await site.open('/imports');
  await check(tab, 'views.csv', content);
  await tab.find('button', 'Import 1 event').waitFor();
  await tab.loseNextAnswer(/events\/imports\?fileName/, () => site.service.importEvents(content));
  await tab.press('Import 1 event');
  await expectText(tab.find('alert'), 'may or may not have started');
  await expectText(tab.find('table', 'Earlier imports'), 'May 2, 2024');
  expect(await tab.find('button', 'Import 1 event').count()).toBe(0);
  await tab.press('Check the file');
  await expectText(form(tab), 'New events 0');
  expect(await importsWith('2024-05-02')).toHaveLength(1);
});

test('a key that only reads sees the imports, and can change nothing', async () => {
  await site.service.importEvents('at,type\n2024-06-02,view');
  const tab = await site.open('/imports', await site.service.as('bo', 'read'));
  await expectText(tab.find('table', 'Earlier imports'), 'Jun 2, 2024');
  expect(
    await tab
      .find('main')
      .getByRole('button', { name: /Revert|Check/ })
      .count(),
  ).toBe(0);
});

test('a preview fits a phone', async () => {
  const tab = await site.open('/imports', site.service, { viewport: { width: 360, height: 740 } });
  await check(
    tab,
    'views.csv',
    `at,type,userId,url,${'long'.repeat(20)}\n2024-07-02,view,u1,/${'path'.repeat(50)},x`,
  );
  await expectText(form(tab), 'The first events');
  expect(await tab.page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
});
