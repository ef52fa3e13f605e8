import { InvalidFileError } from '#tabular';
import { currencyNamedBy } from './currency.js';
import { historyQuerySchema } from './history-options.js';
import { HistoryReader } from './history-reader.js';

/** The events of a file under a query, or else its errors. */
async function read(text, query = {}, currencies = []) {
  const format = text.startsWith('{') ? 'jsonl' : 'csv';
  const context = { nowMs: Date.UTC(2027, 0), pageQueryKeys: [], currencies };
  try {
    for (let options = { timeZone: 'UTC', ...historyQuerySchema.parse(query) }; ;) {
      const reader = new HistoryReader(options, context);
      const batches = await Array.fromAsync(reader.read(pieces(text), format));
      options = reader.conclude();
      if (options === undefined) return batches.flat().map(({ event }) => event);
    }
  } catch (error) {
    if (!(error instanceof InvalidFileError)) throw error;
    return error.errors;
  }
}

async function* pieces(text) {
  yield text;
}

const lines = (...objects) => objects.map((object) => JSON.stringify(object)).join('\n');
const AT = '2024-04-02 10:00';
const AT_MS = Date.parse('2024-04-02T10:00Z');

describe('columns', () => {
  test('a mapping reads any heading, in any letter case, and one column for two fields', async () => {
    const map = ['at:Event Time', 'type:event_type', 'value:price: net', 'session_id:user_id'];
    expect(
      await read(`event_time,event_type,user_id,price: net\n${AT},purchase,u1,30.00`, {
        map,
        mapType: 'Purchase:conversion',
      }),
    ).toMatchObject([{ at: AT_MS, type: 'conversion', userId: 'u1', sessionId: 'u1', micros: '30000000' }]);
  });

  test('a field that is mapped to nothing is not read, and not asked about', async () => {
    const events = await read(`at,type,userId,amount\n${AT},conversion,u1,5`, { map: ['userId:', 'value:'] });
    expect(events).toMatchObject([{ userId: undefined, micros: undefined }]);
  });

  test('a heading named letter for letter wins over its lookalike', async () => {
    const file = `at,type,userId,user_id\n${AT},view,a,b`;
    expect(await read(file)).toMatchObject([{ message: expect.stringMatching(/"userId" and "user_id"/) }]);
    expect(await read(file, { map: 'userId:user_id' })).toMatchObject([{ userId: 'b' }]);
  });

  test('conversions need no value where every column is read', async () => {
    expect(await read(`at,type,user_id\n${AT},conversion,u1`)).toMatchObject([{ type: 'conversion' }]);
  });

  test('a domain column completes paths, and a page has one spelling', async () => {
    const rows = [
      'Bücher.example,/a~%2fb',
      ',https://bücher.example/a%7E%2Fb',
      'https://bücher.example/,/a~%2Fb',
    ];
    const page = { domain: 'xn--bcher-kva.example', url: '/a~%2Fb' };
    expect(
      await read(['at,type,value,domain,url', ...rows.map((row) => `${AT},view,0,${row}`)].join('\n')),
    ).toMatchObject([page, page, page]);
  });

  test('what an export writes for no value is none', async () => {
    const none = { userId: undefined, sessionId: undefined, campaignId: undefined, micros: undefined };
    expect(
      await read(`at,type,userId,sessionId,campaignId,value\n${AT},view,NULL,undefined,\\N,NULL`),
    ).toMatchObject([none]);
    expect(
      await read(lines({ id: null, at: AT, type: 'view', userId: '', url: '', value: 0 })),
    ).toMatchObject([none]);
  });
});

describe('types', () => {
  const file = `at,type,value\n${AT},page_view,30\n${AT},cart,x\n${AT},cart,\n${AT},Purchase,30\n${AT},click,`;

  test('each unknown one is reported once, at its first line', async () => {
    expect(await read(file)).toEqual(
      [
        [2, 'page_view'],
        [3, 'cart'],
        [5, 'Purchase'],
      ].map(([line, value]) => ({
        line,
        message: expect.stringContaining(`"${value}"`),
        remedy: 'map_types',
      })),
    );
  });

  test('a mapping reads or skips them, and passes over the values that they do not take', async () => {
    expect(
      await read(file, { mapType: ['page_view:view', 'cart:skip', 'purchase:conversion'] }),
    ).toMatchObject([
      { type: 'view', micros: undefined },
      { type: 'conversion', micros: '30000000' },
      { type: 'click' },
    ]);
  });

  test('one type can stand for a whole file', async () => {
    expect(
      await read(`Date,Total\n${AT},5`, { type: 'conversion', map: ['at:Date', 'value:Total'] }),
    ).toMatchObject([{ type: 'conversion', micros: '5000000' }]);
  });
});

describe('values', () => {
  test('a negative conversion is a refund, and the noise of a float is dropped', async () => {
    const expected = [
      { type: 'refund', micros: '30000000' },
      { type: 'conversion', micros: '15300000' },
    ];
    expect(
      await read(`at,type,value\n${AT},conversion,-30\n${AT},conversion,15.299999999999999`),
    ).toMatchObject(expected);
    expect(
      await read(
        lines(...[-30, 15.299999999999999].map((value) => ({ at: AT, type: 'conversion', value }))),
        { decimal: 'comma' },
      ),
    ).toMatchObject(expected);
  });

  test('later rows settle how earlier ones are read', async () => {
    expect(
      await read('at\ttype\tvalue\n02/05/2024\tconversion\t1.234\n13/05/2024\tconversion\t12,50'),
    ).toMatchObject([{ at: Date.parse('2024-05-02'), micros: '1234000000' }, { micros: '12500000' }]);
    expect(await read('at,type\n07.02.2024,view\n07.25.2024,view')).toMatchObject([
      { at: Date.parse('2024-07-02') },
      {},
    ]);
  });

  test('a sign agrees with each currency that uses it', async () => {
    const known = [{ mark: 'USD', where: 'in the setting' }];
    expect(
      await read(`at,type,value,currency\n${AT},conversion,$5,usd\n${AT},conversion,US$5,`, {}, known),
    ).toMatchObject([{ micros: '5000000' }, { micros: '5000000' }]);
    expect(await read(`at,type,value\n${AT},conversion,€5`, {}, known)).toMatchObject([
      { line: 2, message: expect.stringContaining('€, and in the setting it is USD') },
    ]);
    expect([['€'], ['$'], ['$', 'CAD'], ['¥'], ['R$'], []].map(currencyNamedBy)).toEqual([
      'EUR',
      undefined,
      'CAD',
      undefined,
      'BRL',
      undefined,
    ]);
  });
});

describe('JSON Lines', () => {
  test('keys are matched as headings are', async () => {
    expect(await read(lines({ ID: 'm2', at: `${AT}:00 UTC`, type: 'view', user_id: 'u1' }))).toMatchObject([
      { id: 'm2', at: AT_MS, userId: 'u1' },
    ]);
  });

  test('a mapping reads dotted paths, into lists too, and passes over the rest', async () => {
    const event = {
      type: 'page',
      messageId: 'm1',
      timestamp: AT,
      anonymousId: 'a1',
      properties: { url: 'https://shop.example/a', tags: ['x', 'y'] },
    };
    const map = ['id:messageId', 'at:timestamp', 'url:properties.url', 'category:properties.tags.1'];
    expect(await read(lines(event), { map, mapType: 'page:view' })).toMatchObject([
      { id: 'm1', type: 'view', domain: 'shop.example', category: 'y' },
    ]);
  });

  test('long numbers keep their digits', async () => {
    expect(await read('{"id":12345678901234567891,"at":1712052000000000001,"type":"view"}')).toMatchObject([
      { id: '12345678901234567891', at: AT_MS },
    ]);
  });
});

test.each([
  ['event_time,event_type\n1,2', {}, /No row has the columns "at" and "type"/, 'map_columns'],
  [`at,type\n${AT},view`, { map: 'userId:Customer' }, /no column "Customer"/, 'map_columns'],
  [`at,type,Total,email\n${AT},conversion,25,a`, {}, /no revenue.*"Total", "email"/, 'map_value'],
  [`at,type,Value (USD)\n${AT},conversion,5`, {}, /would not be read/, 'map_columns'],
  [`at,type,amount\n${AT},view,5`, {}, /"amount" would not be read/, 'map_columns'],
  [`at,type,value\n${AT},view,30.00`, {}, /"30.00" is on a view/, 'drop_values'],
  ['at,type\n20240301100000,view', {}, /"20240301100000" is a number/, 'name_time_format'],
  ['at,type\n01/04/2024,view', {}, /"01\/04\/2024" is ambiguous/, 'name_date_order'],
  ['at,type\n13/04/2024,view\n04/14/2024,view', {}, /mdy, and on line 2 it is dmy/, undefined],
  [`at,type,device\n${AT},view,Phone`, {}, /device: "Phone" must be/, undefined],
  [
    `at,type,value\n${AT},conversion,5 USD\n${AT},conversion,5 EUR`,
    {},
    /EUR, and on line 2 it is USD/,
    undefined,
  ],
  [
    `at,type,value\n${AT},conversion,US$5\n${AT},conversion,CA$5`,
    {},
    /CA\$, and on line 2 it is US\$/,
    undefined,
  ],
  [`at,type,value,currency\n${AT},conversion,€5,USD`, {}, /USD, and on line 2 it is €/, undefined],
  [`at,type,value,currency\n${AT},conversion,5,cents`, {}, /"cents" is not a currency/, undefined],
  [`at,type,value\n${AT},conversion,1.5 MIO`, {}, /MIO is no currency/, undefined],
  [`at,type,value\n${AT},refund,5\n${AT},refund,-5`, {}, /sign of refunds/, undefined],
  [`at,type,domain,url\n${AT},view,example.com/shop,/a`, {}, /not a host name/, undefined],
  [`at,type,category\n${AT},view,"Best of\n${AT},view,TV 55"`, {}, /quote is not closed/, undefined],
  [lines({ timestamp: AT, type: 'view' }), {}, /no field "at".*"timestamp", "type"/, 'map_columns'],
  [
    lines({ at: AT, type: 'view', usr: 'a' }, { at: AT, type: 'view', usr: 'b' }),
    {},
    /"usr" is not a known field/,
    'map_fields',
  ],
  [lines({ at: AT, type: 'view', userId: 'a', user_id: 'b' }), {}, /both "userId" and "user_id"/, undefined],
  [lines({ at: AT, type: 'view', userId: { toString: 1 } }), {}, /userId: "\{…\}"/, undefined],
  [
    lines({ at: AT, type: 'buy', order: { total: 5 } }),
    { mapType: 'buy:conversion' },
    /no revenue.*"order.total"/,
    'map_value',
  ],
  [lines({ at: AT, type: 'view' }), { map: 'url:context.page' }, /no column "context.page"/, 'map_columns'],
])('%j under %j fails with the cause', async (file, query, cause, remedy) => {
  expect(await read(file, query)).toEqual([
    { line: expect.any(Number), message: expect.stringMatching(cause), remedy },
  ]);
});

test.each([
  [{ map: 'price' }, /FIELD:HEADING/],
  [{ map: 'cost:price' }, /FIELD:HEADING/],
  [{ map: ['value:a', 'value:b'] }, /maps "value" twice/],
  [{ map: 'at:' }, /every event has a time/],
  [{ mapType: 'buy:sale' }, /VALUE:TYPE/],
  [{ type: 'view', mapType: 'a:skip' }, /cannot go with/],
])('the options %j are refused', (query, cause) => {
  expect(historyQuerySchema.safeParse(query).error.issues[0].message).toMatch(cause);
});
