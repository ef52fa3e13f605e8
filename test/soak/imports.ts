import assert from 'node:assert/strict';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { MAX_WAIT_MS } from './waiting.ts';

const SEGMENT_USERS = times(200, (index) => `s${index}`);
const ORDERS_IN_A_FILE = 50;

/** Two segments that one campaign includes and excludes. Each is replaced again and again, and at times reverted. */
export async function segments(traffic) {
  const { apis, random } = traffic;
  const members = { gold: [], 'opt-outs': [] };
  for (const id of Object.keys(members)) await apis[0].segment(id);
  await apis[0].campaign('segmented', {
    targeted: true,
    segments: { include: ['gold'], exclude: ['opt-outs'] },
  });
  let [imports, reverts] = [0, 0];

  const step = async (round) => {
    const id = round % 2 === 0 ? 'gold' : 'opt-outs';
    const users = SEGMENT_USERS.filter(() => random.chance(0.5));
    const path = `/v1/segments/${id}/imports?mode=replace&header=false&allowShrink=true`;
    const imported = await traffic.import(path, users.join('\n'));
    imports++;
    if (round % 3 === 2 && (await traffic.revert(imported))) reverts++;
    else members[id] = users;
  };
  const check = async (api) => {
    for (const [id, users] of Object.entries(members))
      assert.deepEqual(new Set(await api.members(`@${id}`)), new Set(users));
    for (const userId of SEGMENT_USERS) {
      const isReached = members.gold.includes(userId) && !members['opt-outs'].includes(userId);
      assert.equal((await api.feed(userId)).includes('segmented'), isReached, `the feed of ${userId}`);
    }
    return `${imports} imports into segments, ${reverts} reverted: downloads and feeds show the rest`;
  };
  return { step, check, clients: 1 };
}

/** Files of orders, on a day that live events are written to as well. Every other file is reverted. */
export async function history(traffic) {
  await traffic.apis[0].campaign('ordered', { published: false });
  const at = new Date(Date.now() - 3 * 86_400_000).toISOString();
  let [kept, revenue, reverts] = [0, 0, 0];

  const step = async (round) => {
    // Each file has a value of its own, so that taking out the wrong one would show.
    const value = round + 1;
    const rows = times(ORDERS_IN_A_FILE, (index) => `o${round}-${index},${at},conversion,ordered,${value}`);
    const imported = await traffic.import(
      '/v1/events/imports',
      ['id,at,type,campaign_id,value', ...rows].join('\n'),
    );
    if (round % 2 === 1 && (await traffic.revert(imported))) reverts++;
    else [kept, revenue] = [kept + 1, revenue + value * ORDERS_IN_A_FILE];
  };
  const check = async (api) => {
    await until(
      () => api.panel('summary', { filters: { campaignId: ['ordered'] } }),
      (summary) => summary.conversions === kept * ORDERS_IN_A_FILE && summary.revenue === String(revenue),
      MAX_WAIT_MS,
    );
    return `${kept + reverts} history imports, ${reverts} reverted: revenue is that of the rest`;
  };
  return { step, check, clients: 1 };
}
