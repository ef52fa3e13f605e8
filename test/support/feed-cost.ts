const UNIT_METRICS = ['feed_read_units_sum', 'dynamodb_units_total{table="targeting",kind="read"'];

/**
 * One feed's ids, the calls to DynamoDB that `isCounted` picks while it is answered, and its read units by the feed's
 * metric and by the table's. On a busy machine an answer may be degraded, and another is then measured in its place.
 */
export async function feedWithCost(stack, api, userId, isCounted = (text) => text.includes('-targeting')) {
  const readUnits = () => Promise.all(UNIT_METRICS.map((name) => api.metric(name)));
  const before = await readUnits();
  const calls = [];
  stack.proxies.dynamodb.rule = ({ text, operation, input }) =>
    void (isCounted(text) && calls.push({ operation, consistent: input.ConsistentRead ?? false }));
  const { items, degraded } = await api.read(`/v1/users/${userId}/campaigns`);
  if (degraded) {
    // By the end of a whole feed, the slow Query has arrived, and cannot be counted with the next.
    await api.feed(userId);
    return feedWithCost(stack, api, userId, isCounted);
  }
  const units = (await readUnits()).map((after, index) => after - before[index]);
  stack.proxies.dynamodb.heal();
  return { ids: items.map(({ id }) => id), calls, units };
}
