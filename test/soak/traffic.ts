import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { Api } from '../support/api.ts';
import { eventually, until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { erasures } from './erasures.ts';
import { history, segments } from './imports.ts';
import { moneyFlows } from './money.ts';
import { orders } from './orders.ts';
import { pricedEvents } from './priced-events.ts';
import { statements } from './statements.ts';
import { MAX_WAIT_MS } from './waiting.ts';

/** A report fails rather than leave out a damaged file's events. */
export const MET_DAMAGE = /is missing or damaged/;

const LIST_SIZE = 300;
const dateIn = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
const SUMMARY = {
  endpoints: ['summary', 'campaigns'].map((panel) => ({
    path: `/${panel}`,
    params: { period: { from: dateIn(-10), to: dateIn(40) } },
  })),
};

/**
 * Clients that repeat a request until they have an answer, and the ledger of what they were told.
 * Each kind of traffic is a `step`, and a `check` against the ledger for the end.
 */
export class Traffic {
  /** Answers that no fault excuses. */
  surprises = [];
  answers = 0;
  lostFolders = 0;
  /** By how much the service's clocks are ahead of the true time. */
  clockErrorMs = 0;

  constructor(apis, random, seconds) {
    this.apis = apis;
    this.random = random;
    // Sized so that the cap and the stock run out well before the end.
    this.cap = seconds * 20;
    this.stock = seconds * 2;
  }

  async setUp(stack) {
    const [first] = this.apis;
    await first.campaign('capped', { advertiserId: 'payer', budget: { total: String(this.cap) } });
    await first.campaign('uncapped', { advertiserId: 'payer' });
    await first.campaign('lowered', { advertiserId: 'payer', budget: { total: '0' } });
    await first.campaign('coupon', { stock: this.stock });
    await first.campaign('listed', { targeted: true });
    for (const api of this.apis)
      await until(
        () => api.feed('u'),
        (ids) => ids.length === 3,
      );
    return [
      ...moneyFlows(this, stack),
      await pricedEvents(this),
      this.events(),
      orders(this),
      this.claims(),
      this.lists(),
      await segments(this),
      await history(this),
      await erasures(this, stack),
      this.reports(),
      this.feeds(),
      // Last, since its check moves the clock on.
      ...(await statements(this, stack)),
    ];
  }

  /** Repeats through outages. With `instance`, it stays with that one, as a client must to learn a spend's fate. */
  ask(send, instance) {
    return eventually(async () => {
      const response = await send(new Api((instance ?? this.random.pick(this.apis)).url)).timeout(30_000);
      if (response.status === 503 || response.status === 429) throw new Error(response.text);
      if (response.status >= 400 && response.body.code !== 'sold_out') this.surprises.push(response.text);
      this.answers++;
      return response.body;
    }, MAX_WAIT_MS);
  }

  /** Uploads a file, and waits until it is imported. After a lost answer, it may have been imported twice. */
  async import(path, content) {
    let uploads = 0;
    const { id } = await this.ask((api) => {
      uploads++;
      return api.upload(path, content);
    });
    await this.#imported(id);
    return { id, mayBeRepeat: uploads > 1 };
  }

  /** Answers whether it did. Undoing a repeat would leave the first import standing, so that is not tried. */
  async revert({ id, mayBeRepeat }) {
    if (mayBeRepeat) return false;
    await this.#imported((await this.ask((api) => api.post(`/v1/imports/${id}/revert`))).id);
    return true;
  }

  async #imported(id) {
    const ended = await until(
      () => this.ask((api) => api.get(`/v1/imports/${id}`)),
      ({ status }) => status === 'done' || status === 'failed',
      MAX_WAIT_MS,
    );
    assert.equal(ended.status, 'done', JSON.stringify(ended));
  }

  events() {
    let sent = 0;
    const step = async () => {
      const at = new Date(Date.now() - this.random.pick([0, 0, 0, 3]) * 86_400_000).toISOString();
      const items = times(100, () => ({ id: `e${sent++}`, at, type: 'view', userId: `u${sent % 1000}` }));
      do await this.ask((api) => api.post('/v1/events', { items }));
      while (this.random.chance(0.1));
    };
    const check = async (api) => {
      await until(
        () => api.panel('summary'),
        ({ views }) => views === sent,
        MAX_WAIT_MS,
      );
      return `${sent} events, each counted once`;
    };
    return { step, check, clients: 1 };
  }

  claims() {
    const winners = new Set();
    let soldOut = false;
    const step = async () => {
      const userId = `u${this.random.int(1, 10 * this.stock)}`;
      const answer = await this.ask((api) => api.post('/v1/campaigns/coupon/claims', { userId }));
      if (answer.userId) winners.add(answer.userId);
      soldOut ||= answer.code === 'sold_out';
    };
    const check = async (api) => {
      assert.ok(
        soldOut ? winners.size === this.stock : winners.size <= this.stock,
        `${winners.size} claims of a stock of ${this.stock}`,
      );
      assert.equal((await api.read('/v1/campaigns/coupon/stock')).claimed, winners.size);
      assert.deepEqual(
        new Set((await api.readAll('/v1/campaigns/coupon/claims', 500)).map(({ userId }) => userId)),
        winners,
      );
      await until(
        () => api.panel('summary', { filters: { campaignId: ['coupon'] } }),
        ({ claims }) => claims === winners.size,
        MAX_WAIT_MS,
      );
      return `${winners.size} claims of a stock of ${this.stock}`;
    };
    return { step, check, clients: 1 };
  }

  lists() {
    let first = 0;
    const step = async () => {
      first += LIST_SIZE / 3;
      const list = times(LIST_SIZE, (index) => `u${first + index}`).join('\n');
      await this.import('/v1/campaigns/listed/audience/imports?mode=replace&header=false', list);
    };
    const check = async (api) => {
      const imports = await until(
        () => api.readAll('/v1/campaigns/listed/audience/imports', 500),
        (all) => all.every(({ status }) => status === 'done'),
        MAX_WAIT_MS,
      );
      for (let number = first - LIST_SIZE; number < first + LIST_SIZE + 10; number++) {
        assert.equal(
          (await api.feed(`u${number}`)).includes('listed'),
          number >= first && number < first + LIST_SIZE,
        );
      }
      return `${imports.length} imports done, and the feed shows the last`;
    };
    return { step, check, clients: 1 };
  }

  reports() {
    let submitted = 0;
    const step = async () => {
      const key = `query-${submitted++}`;
      await this.ask((api) => api.post('/v1/reports/queries', SUMMARY).set('idempotency-key', key));
      await setTimeout(3000);
    };
    const check = async (api) => {
      const queries = await until(
        () => api.readAll('/v1/reports/queries', 500),
        (all) =>
          all.every(({ status, error }) => status === 'processed' || MET_DAMAGE.test(JSON.stringify(error))),
        MAX_WAIT_MS,
      );
      assert.equal(queries.length, submitted);
      for (const query of queries.filter(({ status }) => status === 'processed')) {
        const [summary, { list }] = (await api.query(query)).endpoints.map(({ result }) => result);
        assert.equal(
          Number(summary.spend),
          list.reduce((sum, { spend }) => sum + Number(spend), 0),
          'two panels of a query saw different versions of the data',
        );
      }
      return `${submitted} reports processed, each from one version of the data`;
    };
    return { step, check, clients: 1 };
  }

  feeds() {
    const seen = { whole: 0, degraded: 0 };
    const step = async () => {
      const { items, degraded } = await this.ask((api) =>
        api.get(`/v1/users/u${this.random.int(0, 5000)}/campaigns`),
      );
      assert.ok(items.some(({ id }) => id === 'uncapped'));
      seen[degraded ? 'degraded' : 'whole']++;
    };
    return { step, check: () => `${seen.whole} feeds, and ${seen.degraded} degraded ones`, clients: 2 };
  }
}
