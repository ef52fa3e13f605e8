import pLimit from 'p-limit';
import { ApiError, type Client, type Schemas } from '#client';
import { DAY_MS, chunk, formatInstant } from '#core';
import type { Settings } from '#runtime';
import { type ConnectionOptions, withConnection } from '../client/connection.js';
import { followImport } from '../client/follow-import.js';
import { ProgressBar } from '../client/progress.js';
import {
  DEMO_ADVERTISERS,
  DEMO_DAYS,
  DEMO_SEGMENTS,
  DEMO_SUBMISSION,
  DEMO_USERS,
  type DemoCampaign,
  demoCampaigns,
  demoDay,
  demoUser,
} from './generate.js';

/** Fills a service through its public routes alone. Every id starts with `demo-`, and it is safe to run again. */
export function demo(settings: Settings, options: ConnectionOptions): Promise<void> {
  return withConnection(settings, options, ['admin'], async (client, url) => {
    const nowMs = Date.now();
    const campaigns = demoCampaigns(await dateOfFirstRun(client, nowMs));
    const { id, rows } = await fill(client, campaigns, nowMs);
    process.stdout.write(
      `The service has ${campaigns.length + 1} demo campaigns and ${rows.toLocaleString('en-US')} demo events.\n` +
        `Open ${url}/console/, and look up the user ${demoUser(0)}.\n` +
        `To take the events out again: endcap import revert ${id}\n`,
    );
  });
}

/** Campaigns are dated from it. A later run must not give the same events to other campaigns, where they would count again. */
async function dateOfFirstRun(client: Client, nowMs: number): Promise<string> {
  const today = new Date(nowMs).toISOString().slice(0, 10);
  const params = { path: { id: demoCampaigns(today)[0]?.fields.id ?? '' } };
  const earlier = await client.GET('/v1/campaigns/{id}', { params }).catch(ignoring(404));
  return earlier === undefined ? today : new Date(earlier.data.createdAt).toISOString().slice(0, 10);
}

async function fill(
  client: Client,
  campaigns: readonly DemoCampaign[],
  nowMs: number,
): Promise<Schemas['Import']> {
  using bar = new ProgressBar('campaigns');
  for (const { listStep, ...segment } of DEMO_SEGMENTS) {
    if ((await client.POST('/v1/segments', { body: segment }).catch(ignoring(409))) !== undefined)
      await importList(client, '/v1/segments/{id}/imports', segment.id, everyNthUser(listStep));
  }
  await addAdvertisers(client);
  let done = 0;
  await pLimit(4).map(campaigns, async (campaign) => {
    await addCampaign(client, campaign);
    bar.show('campaigns', (0.3 * ++done) / campaigns.length);
  });
  const { data: started } = await client.POST('/v1/events/imports', {
    headers: { 'content-type': 'application/x-ndjson' },
    body: ReadableStream.from(history(campaigns, nowMs)),
  });
  const imported = await followImport(client, started, ({ progress }) =>
    bar.show('a year of events', 0.3 + 0.65 * progress),
  );
  await client.POST('/v1/flush');
  bar.show('done', 1);
  return imported;
}

function* history(campaigns: readonly DemoCampaign[], nowMs: number): Generator<Buffer> {
  const lastDay = Math.floor(nowMs / DAY_MS);
  for (let age = 0; age < DEMO_DAYS; age++) yield Buffer.from(demoDay(lastDay - age, nowMs, campaigns));
}

async function addAdvertisers(client: Client): Promise<void> {
  for (const { total, ...body } of DEMO_ADVERTISERS) {
    if ((await client.POST('/v1/advertisers', { body }).catch(ignoring(409))) !== undefined)
      await client.PATCH('/v1/advertisers/{id}/budget', {
        params: { path: { id: body.id } },
        body: { total },
      });
  }
  const { data: issued } = await client.POST('/v1/keys', {
    body: { user: 'demo', scopes: ['manage'], advertiserId: DEMO_SUBMISSION.advertiserId },
  });
  await client
    .POST('/v1/campaigns', { body: DEMO_SUBMISSION, headers: { authorization: `Bearer ${issued.key}` } })
    .catch(ignoring(409))
    .finally(() => client.DELETE('/v1/keys/{id}', { params: { path: { id: issued.id } } }));
}

async function addCampaign(
  client: Client,
  { fields, budget, listStep, spends, claims = 0, impressions = 0 }: DemoCampaign,
): Promise<void> {
  const params = { path: { id: fields.id } };
  // An earlier run may have made it.
  if ((await client.POST('/v1/campaigns', { body: fields }).catch(ignoring(409))) === undefined) return;
  if (budget !== undefined) await client.PATCH('/v1/campaigns/{id}/budget', { params, body: budget });
  const users = everyNthUser(listStep ?? 1);
  if (listStep !== undefined)
    await importList(client, '/v1/campaigns/{id}/audience/imports', fields.id, users);
  for (const userId of users.slice(1, claims + 1))
    await client.POST('/v1/campaigns/{id}/claims', { params, body: { userId } });
  const items = Array.from({ length: spends }, (_, index) => ({
    id: `demo-${index}`,
    campaignId: fields.id,
    amount: '0.25',
  }));
  for (const batch of chunk(items, 1000)) await client.POST('/v1/spend/batch', { body: { items: batch } });
  const events = Array.from({ length: impressions }, (_, index) => ({
    id: `demo-live-${index}`,
    type: 'impression' as const,
    at: formatInstant(Date.now()),
    campaignId: fields.id,
    userId: demoUser(Math.floor(index / 10)),
  }));
  for (const batch of chunk(events, 1000)) await client.POST('/v1/events', { body: { items: batch } });
}

function everyNthUser(step: number): string[] {
  return Array.from({ length: DEMO_USERS / step }, (_, index) => demoUser(index * step));
}

async function importList(
  client: Client,
  route: '/v1/campaigns/{id}/audience/imports' | '/v1/segments/{id}/imports',
  id: string,
  userIds: string[],
): Promise<void> {
  const params = { path: { id }, query: { mode: 'replace' } } as const;
  await followImport(client, (await client.POST(route, { params, body: { userIds } })).data);
}

function ignoring(status: number): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && error.status === status) return undefined;
    throw error;
  };
}
