import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { PARQUET_OPTIONS } from '../../dist/src/events/files/layout.js';

import { until } from '../support/eventually.ts';
import { Random, times } from '../support/random.ts';
import { BENCH_FOLDER, dataFolderWith, plainDuckDb } from './event-data.ts';
import { defaultService, secondsOf, show } from './harness.ts';

const DAY_MS = 86_400_000;
const DAYS = 30;
const CAMPAIGNS = 1000;
const LONG_MS = 1_800_000;

/** Event files of spends over the last 30 days, with ids as long as UUIDs, which the ledger has yet to read. */
async function generateSpends(rows, folder) {
  mkdirSync(folder, { recursive: true });
  using duck = await plainDuckDb({ preserve_insertion_order: 'true' });
  const files = [];
  const events = Math.floor(rows / DAYS);
  for (let number = 0; number < DAYS; number++) {
    const day = Math.floor(Date.now() / DAY_MS) - DAYS + number;
    const path = join(folder, `${number}.parquet`);
    await duck.query(
      `COPY (SELECT md5(n::VARCHAR)::UUID::VARCHAR AS id, ${day * DAY_MS} + i * ${DAY_MS} // ${events} AS at_ms, 'spend' AS type, 'u' || n % 5000000 AS user_id,
                    NULL::VARCHAR AS session_id, NULL::VARCHAR AS domain, NULL::VARCHAR AS url, NULL::VARCHAR AS category, 'unknown' AS device,
                    'c' || n % ${CAMPAIGNS} AS campaign_id, 10000::BIGINT AS micros, 'bench:' || n AS charge,
                    '${new Date(day * DAY_MS).toISOString().slice(0, 10)}' AS budget_day, at_ms AS accepted_ms
             FROM (SELECT range AS i, range + ${number * events} AS n FROM range(${events}))) TO '${path}' (${PARQUET_OPTIONS})`,
    );

    files.push({ day, events, fromMs: day * DAY_MS, lengthMs: DAY_MS, path, hasSpends: true });
  }
  const random = new Random(1);
  const numbers = times(21, () => random.int(0, events * DAYS - 1));
  const samples = await duck.query(
    `SELECT md5(n::VARCHAR)::UUID::VARCHAR AS id, 'c' || n % ${CAMPAIGNS} AS campaignId FROM unnest([${numbers.join()}]) t(n)`,
  );
  return {
    files,
    samples: samples.map(({ id, campaignId }) => ({ id: id as string, campaignId: campaignId as string })),
  };
}

export async function run({ rows = 30_000_000 }) {
  const source = join(BENCH_FOLDER, 'spends');
  const {
    files,
    samples: [repeat, ...samples],
  } = await generateSpends(rows, source);
  await using service = await defaultService(await dataFolderWith(files));
  rmSync(source, { recursive: true });
  const sql = new Database(join(service.folder, 'stores/sql.sqlite'), { timeout: 10_000 });
  const count = (rest) => sql.prepare(`SELECT count(*) FROM ${rest}`).pluck().get();
  const isSearched = () =>
    count(
      "ledger_cursors WHERE name = 'repeats' AND position < (SELECT max(lastBatch) FROM ledger_files)",
    ) === 0;
  const isMerging = async () => {
    const runs = () => service.metric('task_seconds_count{task="compact-ledger"}');
    const [before, filesBefore] = [await runs(), count('ledger_files')];
    await until(runs, (now) => now > before + 1, LONG_MS);
    return count('ledger_files') > filesBefore;
  };

  show(
    `Entering ${rows.toLocaleString('en-US')} spends in the ledger, as after an upgrade, s`,
    await secondsOf(async () => {
      for (let number = 0; number < CAMPAIGNS; number++) await service.campaign(`c${number}`);
      await until(() => count("unread_files WHERE consumer = 'ledger'") === 0, Boolean, LONG_MS);
    }),
  );
  while (await isMerging());
  await until(isSearched, Boolean, LONG_MS);
  const live = new Set(
    sql.prepare("SELECT id || '.parquet' FROM ledger_files WHERE retiredAt IS NULL").pluck().all(),
  );
  const paths = readdirSync(join(service.folder, 'stores/files/ledger'))
    .filter((name) => live.has(name))
    .map((name) => join(service.folder, 'stores/files/ledger', name));
  using duck = await plainDuckDb();
  const [{ bytes }] = await duck.query(
    `SELECT sum(total_compressed_size)::DOUBLE AS bytes FROM parquet_metadata(${JSON.stringify(paths).replaceAll('"', "'")}) WHERE path_in_schema = 'hash'`,
  );
  show(
    'Ledger files, and their MB',
    `${paths.length}, ${Math.round(paths.reduce((sum, path) => sum + statSync(path).size, 0) / 1e6)}`,
  );
  show('MB of hashes that a search reads', bytes / 1e6);

  // The search of all that history has earned a long rest, which is no part of the steady state.
  sql.exec("DELETE FROM leases WHERE name = 'find-repeats'");
  for (const amount of ['0.01', '0.02']) {
    const before = count('ledger_entries');
    const id = amount === '0.01' ? repeat : samples[0];
    show(
      'A late repeat is credited after, s',
      await secondsOf(async () => {
        assert.equal(await service.spendUntilDecided(id.campaignId, id.id, amount), 'accepted');
        await until(
          () =>
            count(
              "ledger_cursors WHERE name = 'budgets' AND position = (SELECT max(number) FROM ledger_entries)",
            ) === 1 && count('ledger_entries') > before,
          Boolean,
          LONG_MS,
        );
      }),
    );
    await until(isSearched, Boolean, LONG_MS);
    show(
      '  the search took, s',
      sql.prepare("SELECT durationMs FROM leases WHERE name = 'find-repeats'").pluck().get() / 10_000,
    );
  }

  const lookUps = [];
  for (const { campaignId, id } of samples)
    lookUps.push(await secondsOf(() => service.read(`/v1/campaigns/${campaignId}/spends/${id}`)));
  lookUps.sort((a, b) => a - b);
  show('A look-up: median and slowest of 20, s', `${lookUps[10].toFixed(3)}, ${lookUps[19].toFixed(3)}`);

  const insert = sql.prepare("INSERT INTO ledger_days VALUES (?, ?, 'acme', ?, '0', '0', '0', 0, 1, 1)");
  sql.transaction(() => {
    for (let day = 0; day < 365; day++)
      for (let number = 0; number < CAMPAIGNS; number++)
        insert.run(
          new Date(Date.UTC(2021, 0, 1 + day)).toISOString().slice(0, 10),
          `c${number}`,
          String(12_340_000 + day * number),
        );
  })();
  for (const path of ['', '', '/csv']) {
    let size = 0;
    const seconds = await secondsOf(async () => {
      const { body } = await fetch(`${service.url}/v1/statement${path}?from=2021-01-01&to=2021-12-31`, {
        headers: { authorization: `Bearer ${service.key}` },
      });
      for await (const block of body) size += block.length;
    });
    show(`A year's statement${path} for 1,000 campaigns (${Math.round(size / 1e6)} MB), s`, seconds);
  }
}
