import assert from 'node:assert/strict';
import { eventually, until } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { placesHolding } from '../support/stored-text.ts';
import { MAX_WAIT_MS } from './waiting.ts';

/** No other text of the soak has this in it. */
const ERASED = 'erased-household-';

/** Pairs of users join a list, claim a coupon and see and click a priced campaign. One of each pair is then erased. */
export async function erasures(traffic, stack) {
  const { apis } = traffic;
  await apis[0].campaign('private', {
    targeted: true,
    frequencyCap: { impressions: 5, per: 'campaign' },
    price: { per: 'click', amount: '1' },
  });
  const kept = [];
  const requests = [];

  const step = async (round) => {
    const pair = [`${ERASED}${round}`, `neighbour-${round}`];
    await traffic.import('/v1/campaigns/private/audience/imports?mode=add&header=false', pair.join('\n'));
    for (const userId of pair) {
      // An instance learns of a list's new version a moment after the import, or once SQL is back.
      for (const instance of apis) {
        await until(
          () => traffic.ask((api) => api.get(`/v1/users/${userId}/campaigns`), instance),
          ({ items }) => items.some(({ id }) => id === 'private'),
          MAX_WAIT_MS,
        );
      }
      await traffic.ask((api) => api.post('/v1/campaigns/private/claims', { userId }));
    }
    const at = new Date(stack.now()).toISOString();
    const items = pair.flatMap((userId, index) =>
      ['impression', 'click'].map((type) => ({
        id: `p${round}-${index}`,
        at,
        type,
        campaignId: 'private',
        userId,
      })),
    );
    await until(
      () => traffic.ask((api) => api.post('/v1/events', { items })),
      ({ charges }) => charges.every(({ status }) => status !== 'refused'),
      MAX_WAIT_MS,
    );
    // At once, while those events may still be in a queue or a journal.
    requests.push(await traffic.ask((api) => api.delete(`/v1/users/${pair[0]}`)));
    kept.push(pair[1]);
  };
  const check = async (api) => {
    for (const { id } of requests) {
      await api.untilErased({ id }, MAX_WAIT_MS);
    }
    const users = 2 * kept.length;
    await agreeOn(api, 'private', String(users));
    await until(
      () => api.panel('summary', { filters: { campaignId: ['private'] } }),
      (summary) => [summary.impressions, summary.clicks, summary.claims].every((count) => count === users),
      MAX_WAIT_MS,
    );
    await stack.drained('impressions');
    // A write that was held back may land after its erasure, and is then left for the next sweep.
    await eventually(async () => assert.deepEqual(await placesHolding(stack, ERASED), []), MAX_WAIT_MS);
    assert.deepEqual(new Set(await api.members('private')), new Set(kept));
    const claims = await api.readAll('/v1/campaigns/private/claims', 500);
    assert.deepEqual(new Set(claims.map(({ userId }) => userId)), new Set(kept));
    return `${requests.length} erased users are in no store, and no total has moved`;
  };
  return { step, check, clients: 1 };
}
