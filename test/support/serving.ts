import { until } from './eventually.ts';

/** An event of a campaign, stamped with the stack's clock. */
export function adEvent(stack, type, campaignId, id, more = {}) {
  return { id, type, campaignId, userId: 'u1', at: new Date(stack.now()).toISOString(), ...more };
}

/** Sends events until no charge says `retry`, and answers each charge's status, or its reason. */
export async function chargesOf(api, items) {
  const { charges } = await until(
    async () => (await api.post('/v1/events', { items }).expect(202)).body,
    (receipt) => receipt.charges.every(({ reason }) => reason !== 'retry'),
  );
  return charges.map(({ status, reason }) => reason ?? status);
}

export function untilReasons(api, userId, campaignId, reasons) {
  return until(
    () => api.reasons(userId, campaignId),
    (found) => found.join() === reasons.join(),
  );
}

export async function rowsOf(stack, table, campaignId) {
  const { Items } = await stack.dynamo.scan({ TableName: stack.name(table) });
  return Items.filter(({ c, p }) => (c ?? p).S.replace('~', '').startsWith(`${campaignId}#`));
}
