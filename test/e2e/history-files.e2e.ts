import { useStack } from '../support/stack.ts';
import { AS_WORKBOOK, workbook } from '../support/workbook.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
  await service.campaign('listed', { targeted: true });
});

const csv = (...lines) => lines.join('\n');
const checkList = (file, query = '', headers) =>
  service.importList('listed', file, `mode=add&dryRun=true&${query}`, headers);
const checkHistory = (file, query = '', headers) =>
  service.importEvents(file, `dryRun=true&${query}`, headers);
const failure = (line, cause) => ({
  status: 'failed',
  errors: [{ line, message: expect.stringMatching(cause) }],
});
const timesOf = ({ sample }) => sample.map(({ at }) => at);

describe('a workbook', () => {
  test('with hidden rows fails until it is said what to do with them', async () => {
    const file = await workbook({ A: [['user_id'], ['u1'], ['u2'], ['u3']] }, { hiddenRows: [3] });
    expect(await checkList(file, '', AS_WORKBOOK)).toMatchObject(failure(3, /hidden.*hiddenRows=skip/));
    expect(await checkList(file, 'hiddenRows=skip', AS_WORKBOOK)).toMatchObject({
      sample: ['u1', 'u3'],
      skipped: { hidden: 1 },
    });
    expect(await checkList(file, 'hiddenRows=read', AS_WORKBOOK)).toMatchObject({ added: 3, skipped: {} });
  });

  test('counts a value that is merged over an order’s rows once, or fails where they have no id', async () => {
    const rows = [
      ['order', 'at', 'item', 'value'],
      ['o1', '2026-03-01', 'milk', 30],
      [null, null, 'eggs', null],
    ];
    const file = await workbook({ A: rows }, { merged: ['A2:A3', 'B2:B3', 'D2:D3'] });
    const read = (query) => checkHistory(file, `type=conversion&${query}`, AS_WORKBOOK);
    expect(await read('map=id:order')).toMatchObject({ totals: { revenue: '30' } });
    expect(await read('map=id:')).toMatchObject(failure(3, /merged with the row above/));
  });

  test('has its rows chosen by a date as it is typed, under one condition', async () => {
    const file = await workbook({
      A: [['user_id', 'day'], ...[1, 2].map((n) => [`u${n}`, { value: 46_085 + n, format: 14 }])],
    });
    expect(await checkList(file, 'where=day:2026-03-05', AS_WORKBOOK)).toMatchObject({ sample: ['u1'] });
    await service.upload('/v1/events/imports?where=a:1&where=b:2', 'at').expect(400, /only once/);
  });

  test('has its table’s totals skipped and counted, in any language', async () => {
    const list = await workbook(
      {
        A: [
          ['user_id', 'points'],
          ['u1', 5],
          ['Ergebnis', 5],
        ],
      },
      { totalled: 'A1:B3' },
    );
    expect(await checkList(list, '', AS_WORKBOOK)).toMatchObject({ sample: ['u1'], skipped: { total: 1 } });
    const orders = await workbook(
      {
        A: [
          ['at', 'value'],
          ['2026-03-01', 5],
          ['Yhteensä', 5],
        ],
      },
      { totalled: 'A1:B3' },
    );
    expect(await checkHistory(orders, 'type=conversion', AS_WORKBOOK)).toMatchObject({
      totals: { revenue: '5' },
      skipped: { total: 1 },
    });
  });
});

describe('a time of day in a column of its own', () => {
  const expected = ['2026-03-05T09:15:00Z', '2026-03-05T21:40:00Z'];

  test.each(['Time', 'Uhrzeit'])('under "%s" is not passed over without a word', async (heading) => {
    const file = csv(`Date,${heading}`, '2026-03-05,09:15', '2026-03-05,9:40 PM');
    const query = 'type=view&map=at:Date';
    expect(await checkHistory(file, query)).toMatchObject(failure(0, /midnight.*map=time:HEADING/));
    expect(timesOf(await checkHistory(file, `${query}&map=time:${heading}`))).toEqual(expected);
    expect(await checkHistory(file, `${query}&map=time:`)).toMatchObject({ added: 2 });
  });

  test.each(['TRANS_TIME', 'Hour'])('is noticed under "%s", though it has no colon', async (heading) => {
    const file = csv(`at,${heading}`, '2026-03-05,16');
    expect(await checkHistory(file, 'type=view')).toMatchObject(failure(0, /midnight/));
  });

  test.each([
    ['Uhrzeit', '2026-03-05,09.15'],
    ['Wann', '2026-03-05,9:15 Uhr'],
    ['Quand', '2026-03-05,09h15'],
    ['Time', '2026-03-05,09:15\n2026-03-05 21:40,21:40'],
  ])('is noticed under "%s" in %j', async (heading, rows) => {
    expect(await checkHistory(csv(`at,${heading}`, rows), 'type=view')).toMatchObject(failure(0, /midnight/));
  });

  test('may repeat the times, also one at midnight', async () => {
    const file = csv('at,Time', '2026-03-05 00:00,00:00', '2026-03-05 21:40,21:40');
    expect(await checkHistory(file, 'type=view')).toMatchObject({ added: 2 });
  });

  test('is read from a workbook’s cells and from JSON Lines', async () => {
    const rows = [9.25, 21 + 2 / 3].map((hour) => [
      { value: 46_086, format: 14 },
      { value: hour / 24, format: 20 },
    ]);
    const file = await workbook({ A: [['at', 'Time'], ...rows] });
    expect(await checkHistory(file, 'type=view', AS_WORKBOOK)).toMatchObject(failure(0, /midnight/));
    expect(timesOf(await checkHistory(file, 'type=view&map=time:Time', AS_WORKBOOK))).toEqual(expected);
    const lines = csv('{"at":"2026-03-05","t":"09:15"}', '{"at":"2026-03-05","t":"21:40"}');
    expect(
      timesOf(await checkHistory(lines, 'type=view&map=time:t', { 'content-type': 'application/x-ndjson' })),
    ).toEqual(expected);
  });

  test('must be there, and the only one', async () => {
    const { errors } = await checkHistory(
      csv('at,t', '2026-03-05,', '2026-03-05 10:00,11:00'),
      'type=view&map=time:t',
    );
    expect(errors).toMatchObject([
      { line: 2, message: /empty/ },
      { line: 3, message: /of its own/ },
    ]);
  });
});

test('a history without a header has numbers for headings', async () => {
  const log = csv('/a,2026-02-01 10:00:00,200', '/b,2026-02-01 10:00:05,404');
  expect(await checkHistory(log, 'type=view')).toMatchObject(failure(1, /header=false/));
  expect(await checkHistory(log, 'type=view&header=false&map=url:1&map=at:2&where=3:200')).toMatchObject({
    sample: [{ url: '/a' }],
    columns: { read: ['1', '2'], ignored: ['3'] },
  });
});

test('only the rows that meet a condition are read, and a condition that none meets fails', async () => {
  const file = csv('Campaign ID;user_id', '18;u1', '8;u2', ' 18 ;u3');
  expect(await checkList(file, 'where=campaign_id:18')).toMatchObject({
    sample: ['u1', 'u3'],
    skipped: { unmatched: 1 },
  });
  expect(await checkList(file, 'where=campaign_id:81')).toMatchObject(failure(0, /No row has "81"/));
  expect(await checkList(file, 'where=store:18')).toMatchObject(failure(0, /No column is headed "store"/));
  const shops = csv('id,at,shop', 'a,2026-01-05,North', 'b,2026-01-05,South');
  for (const shop of ['north', 'South'])
    expect(await service.importEvents(shops, `type=view&where=shop:${shop}`)).toMatchObject({ added: 1 });
});

test('cells between bars are not taken for an id, and ids with a bar still are', async () => {
  for (const file of ['u1|Ann|Leeds', 'u1|Ann\nu2|Bo', 'S1|u1|Ann\nS1|u2|Bo'])
    expect(await checkList(file, 'header=false')).toMatchObject(failure(1, /several cells/));
  for (const file of ['auth0|1', 'auth0|1\nauth0|2', 'samlp|shop|1\nsamlp|shop|2'])
    expect(await checkList(file, 'header=false')).toMatchObject({ status: 'done' });
});

test('a history’s total is named, and its conversions without a value are counted', async () => {
  const rows = ['id,at,type,value', 'a,2026-01-09,conversion,5', 'b,2026-01-09,conversion,'];
  for (const total of ['Total,,,5', ',,,5'])
    expect(await checkHistory(csv(...rows, total))).toMatchObject(failure(4, /total/));
  expect((await checkHistory(csv(...rows))).totals).toMatchObject({ revenue: '5', withoutValue: 1 });
});

test('an import has its file and its sender, and says when a revert of an earlier one has undone it', async () => {
  await service.campaign('layered', { targeted: true });
  const ann = await service.as('ann', 'manage');
  const imports = [];
  for (const user of ['a1', 'b1', 'c1'])
    imports.push(await ann.importList('layered', [user], `mode=add&fileName=${user}.csv`));
  await ann.importList('layered', ['d1'], 'mode=add&dryRun=true');
  const undo = await service.revert(imports[1]);
  const listed = () => service.readAll('/v1/campaigns/layered/audience/imports?dryRuns=false', 2);
  expect(await listed()).toMatchObject([
    { id: undo.id, fileName: null, revertedBy: null },
    { fileName: 'c1.csv', actor: 'ann', revertedBy: undo.id },
    { revertedBy: undo.id },
    { revertedBy: null },
  ]);
  expect([(await service.revert(imports[2])).id, await service.members('layered')]).toEqual([
    undo.id,
    ['a1'],
  ]);
  await service.revert(undo);
  for (const { id } of imports) expect((await service.read(`/v1/imports/${id}`)).revertedBy).toBeNull();
  const again = await service.revert(imports[1]);
  expect([again.id === undo.id, await service.members('layered')]).toEqual([false, ['a1']]);
  expect((await service.revert(imports[1])).id).toBe(again.id);
});
