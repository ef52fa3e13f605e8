import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { checksumOf } from '../../libs/storage/checksum.js';
import { views, viewsIn } from '../support/events.ts';
import { eventually, until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const NEWER = 1000;
const DAY_MS = 86_400_000;

const stack = useStack({ faults: true, s3: true });
let api;
beforeAll(async () => {
  api = await stack.serve();
});

describe("a newer release's", () => {
  test.each(['events', 'audience-chunks', 'report-queries'])(
    'message in the queue %s stays there, hidden for a while',
    async (queue) => {
      const { QueueUrl } = await stack.sqs.getQueueUrl({ QueueName: stack.name(queue) });
      let deferrals = 0;
      // Cuts each long hiding short, so that the message is soon offered again.
      stack.proxies.sqs.rule = (call) => {
        if (call.operation !== 'ChangeMessageVisibilityBatch') return undefined;
        const [entry] = call.input.Entries;
        if (!call.input.QueueUrl.endsWith(queue) || entry.VisibilityTimeout < 10) return undefined;
        deferrals++;
        return call.forward({ QueueUrl, Entries: [{ ...entry, VisibilityTimeout: 1 }] });
      };
      await stack.sendMessage(queue, JSON.stringify({ unheardOf: true, version: NEWER }));
      await until(() => deferrals >= 2);
      expect(await stack.queueDepth(queue)).toBe(1);
      expect(await stack.queueDepth('events-dead-letters')).toBe(0);
      await stack.sqs.purgeQueue({ QueueUrl });
    },
  );

  test('event messages do not hold up the others in their batch', async () => {
    const { QueueUrl } = await stack.sqs.getQueueUrl({ QueueName: stack.name('events') });
    const Entries = [NEWER, 1, NEWER, 1].map((version, number) => ({
      Id: String(number),
      MessageBody: JSON.stringify({
        version,
        events: [{ type: 'view', id: `e${number}`, at: Date.parse('2025-01-01') }],
      }),
    }));
    await stack.sqs.sendMessageBatch({ QueueUrl, Entries });
    await eventually(async () =>
      expect([await viewsIn(api, '2025-01-01'), await stack.queueDepth('events')]).toEqual([2, 2]),
    );
    await stack.sqs.purgeQueue({ QueueUrl });
  });

  test('job is left untouched, as is one of an unknown kind, and neither holds up the others', async () => {
    stack.proxies.sqs.rule = ({ operation }) =>
      operation === 'SendMessageBatch' ? 'lose-request' : undefined;
    const analysts = await Promise.all(['ana', 'ben', 'cy'].map((user) => api.as(user, 'report')));
    const [newer, unknown, usual] = await Promise.all(analysts.map((analyst) => analyst.submit('summary')));
    const change = (query, columns) => stack.sql(`UPDATE jobs SET ${columns} WHERE id = ?`, [query.queryId]);
    await change(newer, `formatVersion = ${NEWER}, dueAt = 0`);
    await change(unknown, "kind = 'unheard-of', dueAt = 0");
    const rows = () => stack.sql('SELECT * FROM jobs WHERE id IN (?, ?)', [newer.queryId, unknown.queryId]);
    const before = await rows();
    stack.proxies.sqs.heal();

    await stack.sendMessage('report-queries', JSON.stringify({ id: newer.queryId }));
    expect(await analysts[2].finished(usual)).toMatchObject({ status: 'processed' });
    await stack.drained('report-queries');
    expect(await rows()).toEqual(before);

    // To a worker that knows its format, it is a job like any other, and takes on that worker's version.
    await change(newer, 'formatVersion = 0');
    expect(await analysts[0].finished(newer)).toMatchObject({ status: 'processed' });
    const versions = await stack.sql('SELECT DISTINCT formatVersion FROM jobs WHERE id IN (?, ?)', [
      newer.queryId,
      usual.queryId,
    ]);
    expect(versions).toHaveLength(1);
  });
});

describe('a DynamoDB item', () => {
  const update = (table, Key, UpdateExpression, ExpressionAttributeValues) =>
    stack.dynamo.updateItem({
      TableName: stack.name(table),
      Key,
      UpdateExpression,
      ExpressionAttributeValues,
    });

  async function expectFailure(path, attribute) {
    await api.get(path).expect(500);
    await api.child.waitFor(new RegExp(`missing or invalid attributes: ${attribute}\\.`));
  }

  async function claimed(id) {
    await api.campaign(id, { stock: 5 });
    await eventually(() =>
      api.post(`/v1/campaigns/${id}/claims`, { userId: id }).expect(({ ok }) => expect(ok).toBe(true)),
    );
    return { userId: { S: id }, campaignId: { S: id } };
  }

  test("keeps a newer release's attribute when it is changed", async () => {
    const Key = await claimed('extended');
    await update('claims', Key, 'SET unheardOf = :value', { ':value': { S: 'kept' } });
    await api.post('/v1/campaigns/extended/claims/extended/redemption', { id: 'order' }).expect(201);
    const { Item } = await stack.dynamo.getItem({
      TableName: stack.name('claims'),
      Key,
      ConsistentRead: true,
    });
    expect(Item.unheardOf).toEqual({ S: 'kept' });
    expect(JSON.stringify(Item)).toContain('"order"');
  });

  test('of a claim is an error without its serial', async () => {
    await update('claims', await claimed('no-serial'), 'REMOVE serial');
    await expectFailure('/v1/users/no-serial/claims', 'serial');
  });

  test('of stock is an error without its count, rather than unused', async () => {
    await claimed('no-count');
    await update('stock', { shardId: { S: 'no-count#3' } }, 'REMOVE taken');
    await expectFailure('/v1/campaigns/no-count/stock', 'taken');
  });

  test('of activity is an error without its event', async () => {
    const at = new Date(stack.now()).toISOString();
    await api.send([{ id: 'click', type: 'click', at, userId: 'no-event' }]);
    const table = `activity-${at.slice(0, 7)}`;
    const { userId, position } = await until(async () => {
      const { Items } = await stack.dynamo.scan({ TableName: stack.name(table) });
      return Items.find((item) => item.userId.S === 'no-event');
    });
    await update(table, { userId, position }, 'REMOVE event');
    await expectFailure('/v1/users/no-event/activity', 'event');
  });

  test('of targeting degrades the feed without its membership, rather than remove the user', async () => {
    await api.campaign('listed', { targeted: true });
    await api.importList('listed', ['member']);
    expect(await api.feed('member')).toContain('listed');
    await update('targeting', { u: { S: 'member' }, c: { S: 'listed#1' } }, 'REMOVE m');
    expect(await api.read('/v1/users/member/campaigns')).toMatchObject({ degraded: true });
  });
});

describe('event files of different ages', () => {
  const path = (name) => join(stack.folder, `${name}.parquet`);
  let duckDb;
  beforeAll(async () => {
    duckDb = await (await DuckDBInstance.create()).connect();
  });
  afterAll(() => duckDb.closeSync());

  async function liveFiles(date) {
    const select = 'SELECT id FROM event_files WHERE retiredIn IS NULL AND day = ? ORDER BY firstAt';
    const rows = await stack.sql(select, [Date.parse(date) / DAY_MS]);
    return rows.map(({ id }) => ({ Bucket: 'endcap', Key: `data/events/day=${date}/${id}.parquet` }));
  }

  async function download(file) {
    writeFileSync(path('stored'), await (await stack.s3.getObject(file)).Body.transformToByteArray());
    return path('stored');
  }

  /** Gives each day two files of one view. The first day's first file, and the second's second, get a further column. */
  async function storeMixedFiles(dates) {
    for (const number of [0, 1]) {
      await api.send(dates.flatMap((date) => views(date, number, 1, { at: `${date}T1${number}:00:00Z` })));
      await eventually(async () => expect(await viewsIn(api, ...dates)).toBe(2 * (number + 1)));
    }
    for (const [index, date] of dates.entries()) {
      const file = (await liveFiles(date))[index];
      const select = `SELECT *, 'kept' AS unheard_of FROM '${await download(file)}'`;
      await duckDb.run(`COPY (${select}) TO '${path('newer')}'`);
      await stack.s3.putObject({ ...file, Body: readFileSync(path('newer')) });
      await stack.sql('UPDATE event_files SET checksum = ? WHERE storageKey = ?', [
        await checksumOf(path('newer')),
        file.Key.slice('data/'.length),
      ]);
    }
    // A new data folder has none of the files in its cache.
    await api.stop();
    api = await stack.serve();
  }

  test('are merged without losing the newer column, whichever comes first', async () => {
    const dates = ['2025-02-01', '2025-02-02'];
    await storeMixedFiles(dates);
    await stack.setClock(stack.now() + 11 * 60_000);
    const columns = [];
    for (const date of dates) {
      const [merged] = await until(
        () => liveFiles(date),
        (files) => files.length === 1,
      );
      const select = `SELECT unheard_of FROM '${await download(merged)}' ORDER BY at_ms`;
      columns.push((await duckDb.runAndReadAll(select)).getRows().flat());
    }
    expect(columns).toEqual([
      ['kept', null],
      [null, 'kept'],
    ]);
  });

  test('are read together by a panel', async () => {
    const dates = ['2025-03-01', '2025-03-02'];
    await storeMixedFiles(dates);
    expect([await viewsIn(api, dates[0]), await viewsIn(api, dates[1])]).toEqual([2, 2]);
  });
});

describe("a report's stored result", () => {
  const flipBit = (bytes) => bytes.map((byte, index) => (index === bytes.length >> 1 ? byte ^ 1 : byte));

  test.each([
    ['with one bit flipped', flipBit],
    ['cut short', (bytes) => bytes.subarray(0, -1)],
    ['that is empty', () => Buffer.alloc(0)],
  ])('%s is reported as damaged, and the query can be run again', async (_, damage) => {
    const query = await api.finished(await api.submit('filters', 'summary'));
    const [, key] = await stack.files(`results/${query.queryId}`);
    await stack.s3.putObject({
      Bucket: 'endcap',
      Key: `data/${key}`,
      Body: damage(await stack.readBytes(key)),
    });

    const path = `/v1/reports/queries/${query.queryId}`;
    await api.get(path).expect(410, /result_damaged.*endpoint 1/);
    await api.get(`${path}/endpoints/1/csv`).expect(410, /result_damaged/);
    await api.get(`${path}/endpoints/0/csv`).expect(200);
    const again = await api.finished((await api.post(`${path}/rerun`).expect(202)).body);
    expect(again.endpoints).toEqual(query.endpoints);
  });
});

describe('upgrades of old data', () => {
  /** Makes a day's one file look as release 0.1.0 left it: without a checksum, and changed by `change`. */
  async function storeOldFile(date, change) {
    await api.send(views(date, 0, 3, { url: 'https://shop.example/a' }));
    await eventually(async () => expect(await viewsIn(api, date)).toBe(3));
    await api.stop();
    const [{ id, storageKey }] = await stack.sql('SELECT * FROM event_files WHERE day = ?', [
      Date.parse(date) / DAY_MS,
    ]);
    const Body = await change(await stack.readBytes(storageKey));
    await stack.s3.putObject({ Bucket: 'endcap', Key: `data/${storageKey}`, Body });
    await stack.sql('UPDATE event_files SET checksum = NULL WHERE id = ?', [id]);
    await stack.sql('DELETE FROM index_files WHERE fileId = ?', [id]);
    return { id, storageKey };
  }

  async function withDotAfterDomain(bytes) {
    const [from, to] = ['current', 'old'].map((name) => join(stack.folder, `${name}.parquet`));
    writeFileSync(from, bytes);
    const duckDb = await (await DuckDBInstance.create()).connect();
    await duckDb.run(`COPY (SELECT * REPLACE (domain || '.' AS domain) FROM '${from}') TO '${to}'`);
    duckDb.closeSync();
    return readFileSync(to);
  }

  const rowOf = async ({ id }) => (await stack.sql('SELECT * FROM event_files WHERE id = ?', [id]))[0];

  test('are not run by a new deployment', async () => {
    expect(await stack.sql('SELECT * FROM pending_upgrades')).toEqual([]);
    expect(await stack.sql("SELECT * FROM job_lanes WHERE kind = 'upgrades'")).toEqual([]);
    expect(await api.metric('task_seconds_count{task="follow-upgrades"}')).toBe(0);
    await api.get('/metrics').expect(/upgrades_pending{upgrade="claim-items"} 0/);
  });

  test('leave one new copy of a file that two instances rewrite at once', async () => {
    const period = { from: '2025-05-01', to: '2025-05-01' };
    const file = await storeOldFile(period.from, withDotAfterDomain);
    const readers = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'api' })]);
    let uploads = 0;
    stack.proxies.s3.rule = async ({ operation }) => {
      if (!/^PUT .*events\/day%3D2025-05-01/.test(operation)) return;
      uploads++;
      await until(() => uploads >= 2);
    };
    for (const { domains } of await Promise.all(readers.map((reader) => reader.panel('filters', { period }))))
      expect(domains).toEqual({ 'shop.example': 3 });
    expect(new Set(await stack.files(file.storageKey.split('.')[0]))).toEqual(
      new Set([file.storageKey, (await rowOf(file)).storageKey]),
    );
    expect((await rowOf(file)).storageKey).not.toBe(file.storageKey);
    await Promise.all(readers.map((reader) => reader.stop()));
    api = await stack.serve();
  });

  test('give no checksum to a file that was damaged before, and end without it', async () => {
    const period = { from: '2025-06-01', to: '2025-06-01' };
    let whole;
    const file = await storeOldFile(period.from, (bytes) => (whole = bytes).subarray(0, -20));
    api = await stack.serve();
    // Its footer is whole, and the column of ids is not.
    let ungarbled;
    const garbled = await storeOldFile('2025-07-01', (bytes) =>
      Buffer.from((ungarbled = bytes)).fill(255, 4, 30),
    );
    await stack.sql("INSERT INTO pending_upgrades (name) VALUES ('catalog-files')");
    api = await stack.serve();
    await api.child.waitFor(/"upgrade":"catalog-files".*has ended/);
    expect([await rowOf(file), await rowOf(garbled)]).toMatchObject([{ checksum: null }, { checksum: null }]);
    await api.post('/v1/analytics/summary', { period }).expect(500, /damaged_file/);

    await stack.s3.putObject({ Bucket: 'endcap', Key: `data/${file.storageKey}`, Body: whole });
    await stack.s3.putObject({ Bucket: 'endcap', Key: `data/${garbled.storageKey}`, Body: ungarbled });
    await stack.setClock(stack.now() + 60_000);
    await eventually(async () => expect(await viewsIn(api, period.from, '2025-07-01')).toBe(6));
  });
});
