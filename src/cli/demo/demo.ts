import { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { DAY_MS, chunk, formatInstant } from '#core';
import type { Settings } from '#runtime';
import type { ImportAnswer } from '../../imports/index.js';
import { ApiError, type Connection, type ConnectionOptions, withConnection } from '../client/connection.js';
import { followImport } from '../client/follow-import.js';
import { ProgressBar } from '../client/progress.js';
import {
  DEMO_DAYS,
  DEMO_SEGMENTS,
  DEMO_USERS,
  type DemoCampaign,
  demoCampaigns,
  demoDay,
  demoUser,
} from './generate.js';

/** Fills a service through its public routes alone. Every id starts with `demo-`, and it is safe to run again. */
export function demo(settings: Settings, options: ConnectionOptions): Promise<void> {
  return withConnection(settings, options, ['admin'], async (connection) => {
    const nowMs = Date.now();
    const campaigns = demoCampaigns(await dateOfFirstRun(connection, nowMs));
    const { id, rows } = await fill(connection, campaigns, nowMs);
    process.stdout.write(
      `The service has ${campaigns.length} demo campaigns and ${rows.toLocaleString('en-US')} demo events.\n` +
        `Open ${connection.url}/console/, and look up the user ${demoUser(0)}.\n` +
        `To take the events out again: endcap import revert ${id}\n`,
    );
  });
}

/** Campaigns are dated from it. A later run must not give the same events to other campaigns, where they would count again. */
async function dateOfFirstRun(connection: Connection, nowMs: number): Promise<string> {
  const today = new Date(nowMs).toISOString().slice(0, 10);
  const path = `/v1/campaigns/${demoCampaigns(today)[0]?.fields.id}`;
  const earlier = await connection.json<{ createdAt: string }>('GET', path).catch(ignoring(404));
  return earlier === undefined ? today : new Date(earlier.createdAt).toISOString().slice(0, 10);
}

async function fill(
  connection: Connection,
  campaigns: readonly DemoCampaign[],
  nowMs: number,
): Promise<ImportAnswer> {
  using bar = new ProgressBar('campaigns');
  for (const { listStep, ...segment } of DEMO_SEGMENTS) {
    if ((await connection.json('POST', '/v1/segments', segment).catch(ignoring(409))) !== undefined)
      await importList(connection, `/v1/segments/${segment.id}`, everyNthUser(listStep));
  }
  let done = 0;
  await pLimit(4).map(campaigns, async (campaign) => {
    await addCampaign(connection, campaign);
    bar.show('campaigns', (0.3 * ++done) / campaigns.length);
  });
  const lastDay = Math.floor(nowMs / DAY_MS);
  const days = Readable.from(Array.from({ length: DEMO_DAYS }, (_, age) => lastDay - age)).map(
    (day: number) => demoDay(day, nowMs, campaigns),
  );
  const started = await upload(connection, '/v1/events/imports', 'application/x-ndjson', days);
  const imported = await followImport(connection, started, ({ progress }) =>
    bar.show('a year of events', 0.3 + 0.65 * progress),
  );
  await connection.json('POST', '/v1/flush');
  bar.show('done', 1);
  return imported;
}

async function addCampaign(
  connection: Connection,
  { fields, budget, listStep, spends, claims = 0, impressions = 0 }: DemoCampaign,
): Promise<void> {
  const path = `/v1/campaigns/${fields.id}`;
  // An earlier run may have made it.
  if ((await connection.json('POST', '/v1/campaigns', fields).catch(ignoring(409))) === undefined) return;
  if (budget !== undefined) await connection.json('PATCH', `${path}/budget`, budget);
  const users = everyNthUser(listStep ?? 1);
  if (listStep !== undefined) await importList(connection, `${path}/audience`, users);
  for (const userId of users.slice(1, claims + 1))
    await connection.json('POST', `${path}/claims`, { userId });
  const items = Array.from({ length: spends }, (_, index) => ({
    id: `demo-${index}`,
    campaignId: fields.id,
    amount: '0.25',
  }));
  for (const batch of chunk(items, 1000)) await connection.json('POST', '/v1/spend/batch', { items: batch });
  const events = Array.from({ length: impressions }, (_, index) => ({
    id: `demo-live-${index}`,
    type: 'impression',
    at: formatInstant(Date.now()),
    campaignId: fields.id,
    userId: demoUser(Math.floor(index / 10)),
  }));
  for (const batch of chunk(events, 1000)) await connection.json('POST', '/v1/events', { items: batch });
}

function everyNthUser(step: number): string[] {
  return Array.from({ length: DEMO_USERS / step }, (_, index) => demoUser(index * step));
}

async function importList(connection: Connection, path: string, userIds: readonly string[]): Promise<void> {
  const started = await upload(
    connection,
    `${path}/imports?mode=replace`,
    'text/plain',
    Readable.from([userIds.join('\n')]),
  );
  await followImport(connection, started, () => undefined);
}

function upload(
  connection: Connection,
  path: string,
  type: string,
  content: Readable,
): Promise<ImportAnswer> {
  return connection.send('POST', path, { headers: { 'content-type': type }, content });
}

function ignoring(status: number): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && error.status === status) return undefined;
    throw error;
  };
}
