// Database: sqlite
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { DiskBoundEngine } from '../../dist/libs/duckdb/disk-bound-engine.js';
import { DiskReserve } from '../../dist/libs/storage/index.js';
import { eventually, until } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { canMountVolumes } from '../support/optional-inputs.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { Volume } from '../support/volume.ts';
import { AS_WORKBOOK } from '../support/workbook.ts';

const MIB = 2 ** 20;
const GZIP = { 'content-encoding': 'gzip' };
const NO_ROOM = /The disk has no room/;
const view = (id) => ({ id, at: new Date().toISOString(), type: 'view', category: id });

(canMountVolumes() ? describe : describe.skip)('on a volume of 32 MB', () => {
  let volume;
  beforeEach(async () => (volume = await new Volume().mount(32)));
  afterEach(() => volume.unmount());

  test('uploads that would fill it are refused, and spend goes on meanwhile', async () => {
    const service = await volume.serve();
    await service.campaign('shop', { targeted: true });
    await service.campaign('other', { targeted: true });
    const tooLarge = Buffer.alloc(12 * MIB, 'u1\n');
    // Otherwise supertest asks for the connection to be closed, and that may happen while it is still sending.
    const keptOpen = { connection: 'keep-alive' };
    await service
      .upload('/v1/campaigns/shop/audience/imports?mode=add', tooLarge, keptOpen)
      .expect(503, NO_ROOM);

    const ids = gzipSync(`user_id\n${`${'u'.repeat(100)}\n`.repeat(600_000)}`);
    const history = gzipSync(
      `at,type,url\n${`2025-01-01T00:00:00Z,view,/${'p'.repeat(1000)}\n`.repeat(60_000)}`,
    );
    let ended;
    const ending = Promise.all([
      service.importList('shop', ids, 'mode=replace&dryRun=true', GZIP),
      service.importList('other', gzipSync(Buffer.alloc(60 * MIB)), 'mode=add', { ...GZIP, ...AS_WORKBOOK }),
      service.importEvents(history, '', GZIP),
    ]).finally(() => (ended = true));
    let [spends, leastFree] = [0, Infinity];
    await until(
      async () => {
        expect(await service.spendUntilDecided('shop', `s${spends++}`, '1')).toBe('accepted');
        leastFree = Math.min(leastFree, volume.freeMegabytes);
        return ended;
      },
      Boolean,
      90_000,
    );
    for (const { status, errors } of await ending)
      expect([status, errors[0].message]).toEqual(['failed', expect.stringMatching(NO_ROOM)]);
    expect(leastFree).toBeGreaterThan(4);
    expect(await service.metric('journal_failures_total')).toBe(0);
    expect(await service.importList('shop', ['u1'])).toMatchObject({ status: 'done', users: 1 });
    await agreeOn(service, 'shop', String(spends));
  });

  test('when another program fills it, the feed goes on, writes get 503, and all that was acknowledged is kept', async () => {
    let service = await volume.serve();
    await service.campaign('listed', { targeted: true });
    await service.importList('listed', ['u1']);
    await service.campaign('coupon');
    await service.campaign('shop', { budget: { total: '1000000' } });
    const writes = {
      claim: (id) => service.post('/v1/campaigns/coupon/claims', { userId: id }),
      spend: (id) => service.post('/v1/spend', { id, campaignId: 'shop', amount: '1' }),
      event: (id) => service.post('/v1/events', { items: [view(id)] }),
      campaign: (id) => service.post('/v1/campaigns', { id, name: id }),
    };
    const kinds = Object.keys(writes);
    const acknowledged = Object.fromEntries(kinds.map((kind) => [kind, []]));
    const statuses = new Set();
    const inDoubt = new Map();
    let last = 0;
    const write = async (kind, id = `w${++last}`) => {
      const { status, body } = await writes[kind](id);
      statuses.add(status);
      if (status === 503 && kind !== 'campaign') inDoubt.set(id, kind);
      if (status >= 300 || body.status === 'refused') return body.reason ?? status;
      acknowledged[kind].push(id);
      return 'done';
    };
    const untilEach = (isReached) => Promise.all(kinds.map((kind) => until(() => write(kind), isReached)));
    const writeSome = () => Promise.all(times(10, () => untilEach((outcome) => outcome === 'done')));
    const isRefused = (outcome) => {
      // The service frees a little by itself, as when it deletes a scratch file.
      volume.fill();
      // A spend that finds its lease lapsed never reaches the journal, since the budgets' table is full too.
      return outcome === 503 || outcome === 'retry';
    };

    await writeSome();
    for (let round = 0; round < 2; round++) {
      volume.fill();
      // More than the last page of the log can hold.
      for (let line = 0; line < 50; line++) await service.read('/v1/campaigns/listed');
      await Promise.all(times(5, () => untilEach(isRefused)));
      await service.upload('/v1/campaigns/listed/audience/imports?mode=add', 'u2').expect(503, NO_ROOM);
      expect(await service.feed('u1')).toContain('listed');
      await service.get('/health/ready').expect(200);
      await service.panel('summary');
      volume.makeRoom();
      await writeSome();
    }
    // After a 503 the outcome is unknown, so a caller sends the write again.
    await Promise.all(
      [...inDoubt].map(([id, kind]) =>
        until(
          () => write(kind, id),
          (outcome) => outcome === 'done',
        ),
      ),
    );
    expect([...statuses].filter((status) => status >= 300)).toEqual([503]);
    await eventually(() => expect(volume.log).toContain('task recovered'));

    await service.child.stop('SIGKILL');
    service = await volume.serve();
    const listed = async (path, key) => (await service.readAll(path, 500)).map((item) => item[key]);
    expect(new Set(await listed('/v1/campaigns/coupon/claims', 'userId'))).toEqual(
      new Set(acknowledged.claim),
    );
    expect(await listed('/v1/campaigns', 'id')).toEqual(expect.arrayContaining(acknowledged.campaign));
    await agreeOn(service, 'shop', String(acknowledged.spend.length));
    await until(
      () => service.panel('summary'),
      ({ views }) => views === acknowledged.event.length,
    );
  });

  test('it starts when it is full, whether of its own leftovers or of the files of others', async () => {
    let service = await volume.serve();
    await service.campaign('shop', { targeted: true });
    await service.importList('shop', ['u1']);
    const restart = async (leaveFull) => {
      await until(() => statSync(volume.path('data/ballast')).size === 4 * MIB);
      await service.child.stop('SIGKILL');
      leaveFull();
      service = await volume.serve();
      expect(await service.feed('u1')).toEqual(['shop']);
    };

    await restart(() => {
      mkdirSync(volume.path('data/stores/files/uploads'), { recursive: true });
      writeFileSync(volume.path('data/stores/files/uploads/cut-short.partial'), 'u1');
      rmSync(volume.path('data/ballast'));
      writeFileSync(volume.path('log'), '');
      volume.fill();
      renameSync(volume.path('filler'), volume.path('data/scratch/listed'));
    });
    expect(readdirSync(volume.path('data/stores/files/uploads'))).not.toContain('cut-short.partial');
    await restart(() => volume.fill());
  });

  test("DuckDB's spills and files stop at the reserve, and what only reads goes on below it", async () => {
    const options = { memoryMb: 32, threads: 1, niceness: 10, spillFolder: volume.path('spill') };
    const engine = new DiskBoundEngine('test', new DiskReserve(volume.path(), 24 * MIB), options);
    const run = (sql) => engine.withSession(new AbortController().signal, (session) => session.query(sql));
    const rows = 'SELECT md5(range::VARCHAR) FROM range(100000000)';
    try {
      await expect(run(`CREATE TEMP TABLE spilled AS ${rows}`)).rejects.toThrow(NO_ROOM);
      await until(() => volume.freeMegabytes === 32);
      await expect(run(`COPY (${rows}) TO '${volume.path('out.csv')}'`)).rejects.toThrow(NO_ROOM);
      volume.fill();
      expect(await run('SELECT count(*) AS n FROM range(1000000)')).toEqual([{ n: 1_000_000n }]);
    } finally {
      engine.stop();
    }
  });

  describe('with the stores elsewhere', () => {
    const stack = useStack({ s3: true });

    test('the file cache gives way to the journal, and an import waits for room', async () => {
      const service = await volume.serve(stack.env);
      await service.campaign('shop', { targeted: true });
      await service.send([view('cached')]);
      await until(() => service.metric('file_cache_bytes'));
      volume.fill(6);
      await until(async () => (await service.metric('file_cache_bytes')) === 0);
      expect(await service.metric('disk_reserve_bytes')).toBe(8 * MIB);
      expect(await service.spendUntilDecided('shop', 's1', '1')).toBe('accepted');
      await service.post('/v1/analytics/summary', { period: { name: 'all' } }).expect(503, NO_ROOM);

      const waiting = await service.startList('shop', ['u1']);
      // More often than a job may fail.
      await until(() => volume.log.split('job interrupted').length > 4);
      volume.makeRoom();
      expect(await service.ended(waiting)).toMatchObject({ status: 'done', users: 1 });
      expect(await service.panel('summary')).toMatchObject({ views: 1 });
    });
  });
});
