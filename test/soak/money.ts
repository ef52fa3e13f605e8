import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { eventually, until } from '../support/eventually.ts';
import { advertiserAgreesOn, agreeOn } from '../support/money.ts';
import { times } from '../support/random.ts';
import { MAX_WAIT_MS } from './waiting.ts';

/** Spends with early and late repeats, reversals, and a cap that keeps being lowered. Every amount is 1. */
export function moneyFlows(traffic, stack) {
  const { apis, random } = traffic;
  const accepted = { capped: new Set(), uncapped: new Set(), lowered: new Set() };
  const reversed = new Set();
  /** Spends that were refused after an attempt without an answer. A data folder that is gone may have charged them. */
  const doubted = [];
  const batches = [];
  let [sent, repeats, reversals, lowerings] = [0, 0, 0, 0];

  const fresh = (count, campaigns) =>
    times(count, () => ({ id: `s${sent++}`, campaignId: random.pick(campaigns), amount: '1' }));
  // It stays with one instance, as a client must to learn a spend's fate from the answer alone.
  const send = async (items) => {
    let attempts = 0;
    const { results } = await traffic.ask((api) => {
      attempts++;
      return api.post('/v1/spend/batch', { items });
    }, random.pick(apis));
    for (const [index, { status }] of results.entries()) {
      const { campaignId, id } = items[index];
      if (status === 'accepted' && accepted[campaignId].has(id)) repeats++;
      if (status !== 'refused') accepted[campaignId].add(id);
      else if (attempts > 1) doubted.push({ campaignId, id });
    }
  };

  const spend = async () => {
    const items = fresh(10, ['capped', 'uncapped']);
    await send(items);
    batches.push(items);
    // As after a timeout, and as a batch job does long afterwards.
    if (random.chance(0.1)) await send(items);
    if (random.chance(0.05)) await send(random.pick(batches));
  };

  const reverse = async () => {
    const ids = [...accepted.uncapped];
    if (ids.length === 0) return;
    const [id, path] = [`r${reversals++}`, '/v1/campaigns/uncapped/reversals'];
    const spendIds = times(20, () => random.pick(ids));
    await traffic.ask((api) => api.post(path, { id, spendIds }));
    const { results } = await until(
      () => traffic.ask((api) => api.get(`${path}/${id}`)),
      ({ status }) => status === 'done',
      MAX_WAIT_MS,
    );
    for (const { spendId, status } of results) {
      assert.notEqual(status, 'unknown', `${spendId} was accepted, and called unknown`);
      assert.equal(status === 'already_reversed', reversed.has(spendId), `${spendId} was ${status}`);
      reversed.add(spendId);
    }
    await setTimeout(2000);
  };

  const lower = async () => {
    const setCap = (total) =>
      traffic.ask((api) => api.patch('/v1/campaigns/lowered/budget', { total: String(total) }));
    await setCap(accepted.lowered.size + 10_000);
    for (let round = 0; round < 3; round++) await send(fresh(10, ['lowered']));
    const cap = accepted.lowered.size + 5;
    await setCap(cap);
    for (let round = 0; round < 3; round++) await send(fresh(10, ['lowered']));
    assert.ok(accepted.lowered.size <= cap, 'a lowered cap was exceeded');
    lowerings++;
  };

  const check = async (api) => {
    // Only the folders of the running instances are left once the others have been settled.
    await until(
      () => stack.sql('SELECT writer FROM journals'),
      ({ length }) => length === apis.length,
      MAX_WAIT_MS,
    );
    const sums = await stack.sql('SELECT DISTINCT writer FROM ledger_writers');
    assert.ok(sums.length <= apis.length, 'the ledger keeps sums of lost folders');
    for (const { campaignId, id } of doubted)
      if ((await api.get(`/v1/campaigns/${campaignId}/spends/${id}`)).ok) accepted[campaignId].add(id);
    assert.ok(accepted.capped.size <= traffic.cap, 'the cap was exceeded');
    for (const [id, { size }] of Object.entries(accepted)) {
      const given = id === 'uncapped' ? reversed.size : 0;
      await eventually(async () => {
        const { lines } = await agreeOn(api, id, String(size - given));
        const sum = (column) => lines.reduce((total, line) => total + Number(line[column]), 0);
        const { leased, unconfirmed } = await api.budget(id);
        assert.deepEqual(
          [sum('charged'), sum('reversed'), sum('settled'), leased, unconfirmed],
          [size, given, 0, '0', '0'],
        );
      }, MAX_WAIT_MS);
    }
    const net = Object.values(accepted).reduce((sum, { size }) => sum + size, -reversed.size);
    await advertiserAgreesOn(api, 'payer', String(net), MAX_WAIT_MS);
    return `${accepted.capped.size} spends against a cap of ${traffic.cap}, and ${accepted.uncapped.size} without one; ${repeats} repeats credited, ${traffic.lostFolders} lost folders settled: budgets, their advertiser's, statement and analytics agree`;
  };

  return [
    { step: spend, check, clients: 3 },
    {
      step: reverse,
      check: () => `${reversed.size} spends reversed once, in ${reversals} reversals`,
      clients: 1,
    },
    { step: lower, check: () => `${lowerings} lowered caps held`, clients: 1 },
  ];
}
