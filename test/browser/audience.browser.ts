import { gzipSync } from 'node:zlib';
import { HOSTILE, expectText, useConsole } from './browser.ts';

const site = useConsole();

async function openUpload(id) {
  await site.service.campaign(id, { targeted: true });
  await site.service.importList(id, ['a', 'b', 'c', 'd']);
  const tab = await site.open(`/campaigns/${id}`);
  await tab.press('Upload a list');
  return tab;
}

async function check(tab, name, content) {
  await tab
    .field('File')
    .setInputFiles({ name, mimeType: 'application/vnd.ms-excel', buffer: Buffer.from(content) });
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
  expect((await tab.download('Download list')).trim().split('\r\n').slice(1).sort()).toEqual([
    'a',
    'b',
    'c',
    'e',
    'f',
  ]);
});

test('a faulty file is explained line by line, now and later', async () => {
  const tab = await openUpload('faulty');
  await check(tab, 'list.xlsx', 'PK');
  await expectText(tab.find('alert'), 'Save it as CSV');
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
  await tab.page.reload();
  await tab.find('button', 'See why').first().click();
  await expectText(tab.find('table', 'Errors'), 'Line 3');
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
