import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { until } from '../support/eventually.ts';
import { MAX_WAIT_MS } from './waiting.ts';

const DAY_MS = 86_400_000;

const dateOf = (instantMs) => new Date(instantMs).toISOString().slice(0, 10);

/**
 * An invoicing job, whose own clock is right, asks for the latest days' statements and keeps the first answer that is final.
 * Beside it, spends of 1 go to a campaign that is idle in between, since a busy one is never taken for finished.
 */
export async function statements(traffic, stack) {
  const { apis, random } = traffic;
  await apis[0].campaign('invoiced');
  const finals = new Map();
  /** For each spend, the latest day on which it can have been accepted. */
  const latestDays = [];
  const daysAgo = (days) => dateOf(stack.now() - traffic.clockErrorMs - days * DAY_MS);
  // A statement of all campaigns waits for the last time zone, in which yesterday may still go on.
  const queries = () => [`to=${daysAgo(2)}`, `to=${daysAgo(1)}&campaignId=invoiced`];

  const spend = async (round) => {
    const [instance, item] = [random.pick(apis), { id: `i${round}`, campaignId: 'invoiced', amount: '1' }];
    let latestMs = stack.now();
    const watching = setInterval(() => (latestMs = Math.max(latestMs, stack.now())), 100);
    await until(
      () => traffic.ask((api) => api.post('/v1/spend/batch', { items: [item] }), instance),
      ({ results: [{ status }] }) => status !== 'refused',
      MAX_WAIT_MS,
    );
    clearInterval(watching);
    latestDays.push(dateOf(Math.max(latestMs, stack.now())));
    await setTimeout(random.int(1000, 8000));
  };

  const invoice = async () => {
    for (const query of queries()) {
      const statement = await traffic.ask((api) => api.get(`/v1/statement?${query}`));
      if (statement.final && !finals.has(query)) finals.set(query, statement);
    }
    await setTimeout(500);
  };

  const check = async (api) => {
    const duringFaults = finals.size;
    await stack.setClock(stack.now() + 6 * DAY_MS);
    await until(
      () => invoice().then(() => queries().every((query) => finals.has(query))),
      Boolean,
      MAX_WAIT_MS,
    );
    for (const [query, statement] of finals) {
      assert.deepEqual(
        await api.read(`/v1/statement?${query}`),
        statement,
        `the final statement ${query} changed`,
      );
      const to = new URLSearchParams(query).get('to');
      const lines = statement.lines.filter(({ campaignId }) => campaignId === 'invoiced');
      const net = lines.reduce((sum, line) => sum + Number(line.net), 0);
      assert.ok(
        net >= latestDays.filter((day) => day <= to).length,
        `the final statement ${query} lacks money`,
      );
    }
    // The ledger's own record of money that came for a day which was final already, of any campaign.
    assert.deepEqual(await stack.sql("SELECT * FROM ledger_days WHERE late <> '0'"), []);
    return `${finals.size} final statements, ${duringFaults} of them among the faults: none changed or lacked money`;
  };

  return [
    { step: spend, check: () => `${latestDays.length} spends on a campaign that is mostly idle`, clients: 1 },
    { step: invoice, check, clients: 1 },
  ];
}
