import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { scratchFolder } from '../support/processes.ts';
import { times } from '../support/random.ts';
import { AS_WORKBOOK, workbook } from '../support/workbook.ts';
import { HOSTILE, expectText, useConsole } from './browser.ts';

const site = useConsole();
const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));

async function openUpload(id, users = ['a', 'b', 'c', 'd']) {
  await site.service.campaign(id, { targeted: true });
  await site.service.importList(id, users);
  const tab = await site.open(`/campaigns/${id}`);
  await tab.press('Upload a list');
  return tab;
}

async function check(tab, name, content) {
  await tab.chooseFile(name, content);
  await tab.pressInDialog('Check the file');
}

const sizeOf = async (id) => (await site.service.read(`/v1/campaigns/${id}`)).audience.users;

test('a list changes only once its dry run is confirmed', async () => {
  const tab = await openUpload('club');
  await check(tab, 'members.csv', 'Name;User ID\nAnn;a\nBo;b\nCy;c\nEd;e\nFlo;f\n');
  await expectText(tab.find('dialog'), 'To add 2 To remove 1 Users afterwards 5');
  expect(await sizeOf('club')).toBe(4);
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('dialog'), 'The list is updated. Added 2 Removed 1');
  await tab.submit('Close');
  await expectText(tab.find('region', 'Audience'), '5 users on the list');
  expect((await tab.download('Download CSV')).trim().split('\r\n').slice(1).sort()).toEqual([
    'a',
    'b',
    'c',
    'e',
    'f',
  ]);
});

test('a faulty file is explained line by line, now and later', async () => {
  const tab = await openUpload('faulty');
  await check(tab, 'list.xls', 'old');
  await expectText(tab.find('alert'), 'Save it as .xlsx or CSV');
  await check(tab, 'list.csv', `${HOSTILE},other\n1,2\n`);
  await expectText(tab.find('table', 'Errors'), HOSTILE);
  await expectText(tab.find('table', 'Errors'), 'under “Column with the IDs”, or untick “Has a header row”');
  await tab.pressInDialog('Back');
  await check(tab, 'list.csv', Buffer.from('user_id\ncaf\xe9\n', 'latin1'));
  await expectText(tab.find('table', 'Errors'), 'not valid utf-8. Choose another “Encoding”');
  await tab.pressInDialog('Back');
  await check(tab, 'list.csv', 'user_id\na\n1.23457E+11\n');
  await expectText(tab.find('table', 'Errors'), 'Line 3');
  expect(await tab.find('button', 'Confirm').count()).toBe(0);
  await tab.submit('Cancel');
  await site.service.importList('faulty', ['a', '1.23457E+11']);
  await tab.page.reload();
  await tab.press('See why');
  await expectText(tab.find('table', 'Errors'), 'Line 3');
});

test('a count of faults that is cut short says so', async () => {
  const tab = await openUpload('riddled');
  await check(tab, 'list.csv', `user_id\n${times(120, (number) => `1.${number}1E+11`).join('\n')}`);
  await expectText(tab.find('dialog'), '1–10 of the first 50');
  await expectText(tab.find('dialog'), 'the rest of the file may have more');
});

test('shrinking a list by more than half takes a second yes', async () => {
  const tab = await openUpload('shrinking');
  await check(tab, 'list.txt.gz', gzipSync('a\n'));
  await expectText(tab.find('dialog'), 'To add 0 To remove 3 Users afterwards 1');
  expect(await tab.find('button', 'Confirm').isDisabled()).toBe(true);
  await tab.field('Yes, shrink the list by more than half').check();
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('dialog'), 'The list is updated');
  expect(await sizeOf('shrinking')).toBe(1);
});

test('a file from Japanese Excel is added by a named column', async () => {
  const tab = await openUpload('japanese');
  await tab.field('What to do').selectOption('add');
  await tab.field('Encoding').selectOption('shift_jis');
  await tab.fill({ 'Column with the IDs': '会員' });
  // "会員" and "山田" on two lines, in Shift JIS.
  await check(tab, 'list.csv', Buffer.from('89ef88f50d0a8e5293630d0a', 'hex'));
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('dialog'), 'Added 1 Removed 0 Users afterwards 5');
  expect(await site.service.feed('山田')).toEqual(['japanese']);
});

test('a workbook is read from the named sheet, shown, and downloaded with its zeros', async () => {
  const tab = await openUpload('excel', ['00123']);
  const rows = [
    ['user_id', 'Name'],
    ['00123', 'Al'],
    [null, 'Guest'],
    [HOSTILE, 'Bo'],
    ['ann', 'Ann'],
    ['Ann', 'Ann'],
  ];
  await check(tab, 'Members.XLSX', await workbook({ Notes: [['draft']], Members: rows }));
  await expectText(tab.find('table', 'Errors'), 'Name the one to read under “Sheet”');
  await tab.pressInDialog('Back');
  await tab.fill({ Sheet: 'Members' });
  await tab.pressInDialog('Check the file');
  await expectText(tab.find('table', 'Errors'), 'tick “Skip rows without an ID”');
  await tab.pressInDialog('Back');
  await tab.field('Skip rows without an ID').check();
  await tab.pressInDialog('Check the file');
  await expectText(
    tab.find('dialog'),
    `First IDs 00123 ${HOSTILE} ann Ann Column user_id Not read Name Rows skipped 1 without an ID`,
  );
  await expectText(tab.find('dialog'), 'only in letter case');
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('dialog'), 'Added 3 Removed 0');
  await tab.submit('Close');
  const downloaded = await tab.download('Download for Excel', null);
  expect(
    await site.service.importList('excel', downloaded, 'mode=replace&dryRun=true', AS_WORKBOOK),
  ).toMatchObject({ status: 'done', rows: 4, added: 0, removed: 0 });
});

test('a confirmation does not undo what a colleague did after the check', async () => {
  const tab = await openUpload('shared');
  await check(tab, 'list.csv', 'user_id\na\nb\nc\n');
  await expectText(tab.find('dialog'), 'To remove 1');
  await site.service.importList('shared', ['e'], 'mode=add');
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('table', 'Errors'), 'It has changed since the file was checked');
  expect(await sizeOf('shared')).toBe(5);
  await tab.pressInDialog('Back');
  await tab.pressInDialog('Check the file');
  await expectText(tab.find('dialog'), 'To remove 2');
});

test('a double click imports once, and the import can be reverted', async () => {
  const tab = await openUpload('undone');
  await check(tab, 'list.csv', 'user_id\na\nb\nc\n');
  await tab.find('button', 'Confirm').evaluate((button) => [button.click(), button.click()]);
  await expectText(tab.find('dialog'), 'The list is updated');
  await tab.submit('Close');
  await expectText(tab.find('region', 'Audience'), '3 users on the list');
  expect((await site.service.read('/v1/campaigns/undone/audience/imports')).items).toHaveLength(3);
  await tab.find('button', 'Revert').first().click();
  await expectText(tab.find('dialog'), 'goes back to the 4 users');
  await tab.submit('Revert');
  await expectText(tab.find('region', 'Audience'), '4 users on the list');
  await expectText(tab.find('table', 'Uploads'), 'Reverted');
});

test('a file that is mended on disk can be checked again, and is never confirmed unseen', async () => {
  const tab = await openUpload('mended');
  const path = join(folder, 'list.csv');
  const save = (content, second) => (writeFileSync(path, content), utimesSync(path, second, second));
  const chooseAndCheck = async () => {
    const [chooser] = await Promise.all([tab.page.waitForEvent('filechooser'), tab.field('File').click()]);
    await chooser.setFiles(path);
    await tab.pressInDialog('Check the file');
  };
  save('user_id\na\n1.23457E+11\n', 1000);
  await chooseAndCheck();
  await expectText(tab.find('table', 'Errors'), 'Line 3');
  save('user_id\na\nb\nc\n', 2000);
  await tab.pressInDialog('Back');
  await chooseAndCheck();
  await expectText(tab.find('dialog'), 'To remove 1');
  save('user_id\na\nb\n', 3000);
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('alert'), 'has changed or moved since you chose it');
  await chooseAndCheck();
  await expectText(tab.find('dialog'), 'To remove 2');
  expect(await sizeOf('mended')).toBe(4);
});

test('a replacement that keeps nobody takes a second yes', async () => {
  const tab = await openUpload(
    'strangers',
    times(100, (number) => `old${number}`),
  );
  await check(tab, 'list.txt', times(100, (number) => `new${number}`).join('\n'));
  await expectText(tab.find('dialog'), 'None of the 100 users on the list is in the file');
  await tab.field('Yes, replace everyone on the list').check();
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('dialog'), 'Added 100 Removed 100');
});

test('a list for a campaign that has stopped being targeted is stored only on request', async () => {
  const tab = await openUpload('open');
  await site.service.patch('/v1/campaigns/open', { targeted: false }).expect(200);
  await check(tab, 'list.csv', 'user_id\na\nb\nc\n');
  await expectText(tab.find('alert'), 'not targeted');
  await tab.page.getByLabel('Store the list for later').check();
  await tab.pressInDialog('Check the file');
  await tab.pressInDialog('Confirm');
  await expectText(tab.find('dialog'), 'The list is updated');
  await site.service.delete('/v1/campaigns/open');
});

test('a send that fails after the dialog was closed says so', async () => {
  const tab = await openUpload('closed');
  await check(tab, 'list.csv', 'user_id\na\nb\nc\n');
  const closed = Promise.withResolvers();
  await tab.loseNextAnswer(/ifVersion/, () => closed.promise);
  await tab.pressInDialog('Confirm');
  await tab.submit('Close');
  closed.resolve();
  await expectText(tab.page.locator('.toasts'), 'may or may not have started');
});

test('a filtered workbook asks about its hidden rows, and one column chooses the rows to read', async () => {
  const tab = await openUpload('filtered', ['a']);
  const rows = [
    ['user_id', 'Store'],
    ['a', 'Leeds'],
    ['b', 'Leeds'],
    ['c', 'York'],
  ];
  await check(tab, 'members.xlsx', await workbook({ Members: rows }, { hiddenRows: [3] }));
  await expectText(tab.find('table', 'Errors'), 'under “Hidden or filtered rows”');
  await tab.pressInDialog('Back');
  await tab.select({ 'Hidden or filtered rows': 'Skip them' });
  await tab.fill({ 'Only rows where the column': 'Store', 'Has the value': 'leeds' });
  await tab.pressInDialog('Check the file');
  await expectText(tab.find('dialog'), 'To add 0 To remove 0 Users afterwards 1');
  await expectText(tab.find('dialog'), '1 hidden or filtered out');
  await expectText(tab.find('dialog'), '1 without the chosen value');
});
