import supertest from 'supertest';
import { until } from './eventually.ts';
import { ADMIN_KEY } from './processes.ts';

const ENDED = new Set(['processed', 'failed', 'cancelled']);

async function bodyOf(request, status) {
  const response = await request;
  if (response.status !== status)
    throw new Error(`${request.method} ${request.url} answered ${response.status}: ${response.text}`);
  return response.body;
}

/** A service's routes as one key sees them: plain requests, and shorthands that expect success. */
export class Api {
  url;
  key;

  constructor(url, key = ADMIN_KEY) {
    this.url = url;
    this.key = key;
  }

  request(method, path, body) {
    return supertest(this.url)[method](path).auth(this.key, { type: 'bearer' }).send(body);
  }

  get(path) {
    return this.request('get', path);
  }

  post(path, body) {
    return this.request('post', path, body);
  }

  patch(path, body) {
    return this.request('patch', path, body);
  }

  delete(path) {
    return this.request('delete', path);
  }

  read(path) {
    return bodyOf(this.get(path), 200);
  }

  async readAll(path, limit) {
    const items = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await this.read(
        `${path}${path.includes('?') ? '&' : '?'}limit=${limit}${cursor && `&cursor=${cursor}`}`,
      );
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    return items;
  }

  async as(user, ...scopes) {
    return new Api(this.url, (await bodyOf(this.post('/v1/keys', { user, scopes }), 201)).key);
  }

  /** A key of an advertiser, which is made if need be. */
  async asAdvertiser(advertiserId, user = 'ann', scopes = ['manage', 'report']) {
    await this.post('/v1/advertisers', { id: advertiserId, name: advertiserId });
    return new Api(this.url, (await bodyOf(this.post('/v1/keys', { user, scopes, advertiserId }), 201)).key);
  }

  setBalance(advertiserId, total) {
    return bodyOf(this.patch(`/v1/advertisers/${advertiserId}/budget`, { total }), 200);
  }

  balance(advertiserId) {
    return this.read(`/v1/advertisers/${advertiserId}/budget`);
  }

  async campaign(id, { budget, ...fields } = {}) {
    const campaign = await bodyOf(
      this.post('/v1/campaigns', { id, name: id, published: true, ...fields }),
      201,
    );
    if (budget !== undefined) await this.setBudget(id, budget);
    return campaign;
  }

  setBudget(id, caps) {
    return bodyOf(this.patch(`/v1/campaigns/${id}/budget`, caps), 200);
  }

  budget(id) {
    return this.read(`/v1/campaigns/${id}/budget`);
  }

  upload(path, content, headers) {
    // Without this, superagent would turn a Buffer that is declared as JSON into JSON.
    return this.post(path)
      .set({ 'content-type': 'text/csv', ...headers })
      .serialize((body) => body)
      .send(content);
  }

  /** An `id` that begins with `@` is a segment's. */
  startList(id, content, query = 'mode=replace', headers = {}) {
    const body = Array.isArray(content) ? ['user_id', ...content].join('\n') : content;
    const list = id.startsWith('@') ? `segments/${id.slice(1)}` : `campaigns/${id}/audience`;
    return bodyOf(this.upload(`/v1/${list}/imports?${query}`, body, headers), 202);
  }

  async members(id, query = '') {
    const list = id.startsWith('@') ? `segments/${id.slice(1)}/members` : `campaigns/${id}/audience`;
    const { text } = await this.get(`/v1/${list}${query}`).expect(200);
    return text.trim().split(/\r?\n/).slice(1);
  }

  async segment(id, userIds) {
    await bodyOf(this.post('/v1/segments', { id, name: id }), 201);
    return userIds && this.importList(`@${id}`, userIds);
  }

  async revert({ id }) {
    return this.ended(await bodyOf(this.post(`/v1/imports/${id}/revert`), 202));
  }

  async importList(...args) {
    return this.ended(await this.startList(...args));
  }

  async importEvents(content, query = '', headers = {}) {
    return this.ended(await bodyOf(this.upload(`/v1/events/imports?${query}`, content, headers), 202));
  }

  ended({ id }, timeoutMs = 90_000) {
    return until(
      () => this.read(`/v1/imports/${id}`),
      ({ status }) => status === 'done' || status === 'failed',
      timeoutMs,
    );
  }

  /** The ids in a user's feed. On a busy machine an answer may be degraded, and is then asked for again. */
  async feed(userId, query = '') {
    const read = () => this.read(`/v1/users/${encodeURIComponent(userId)}/campaigns${query}`);
    const first = await read();
    const { items } = first.degraded ? await until(read, ({ degraded }) => !degraded) : first;
    return items.map(({ id }) => id);
  }

  async reasons(userId, id, query = '') {
    return (await this.read(`/v1/users/${userId}/campaigns/${id}/explanation${query}`)).reasons;
  }

  /** The status, or the reason of a refusal. */
  async spend(campaignId, id, amount, userId) {
    const { status, reason } = await bodyOf(this.post('/v1/spend', { id, campaignId, amount, userId }), 200);
    return reason ?? status;
  }

  spendUntilDecided(...args) {
    return until(
      () => this.spend(...args),
      (outcome) => outcome !== 'retry',
    );
  }

  async spendBatch(items) {
    return (await bodyOf(this.post('/v1/spend/batch', { items }), 200)).results.map(
      ({ status, reason }) => reason ?? status,
    );
  }

  /** Answers the erasure once it is done. */
  async erase(userId, query = '') {
    return this.untilErased(await bodyOf(this.delete(`/v1/users/${userId}${query}`), 202), 90_000);
  }

  untilErased({ id }, timeoutMs = 100_000) {
    return until(
      () => this.read(`/v1/erasures/${id}`),
      ({ status }) => status === 'done',
      timeoutMs,
    );
  }

  flush() {
    return bodyOf(this.post('/v1/flush'), 204);
  }

  async send(items) {
    const { rejected } = await bodyOf(this.post('/v1/events', { items }), 202);
    if (rejected.length > 0) throw new Error(`Rejected: ${JSON.stringify(rejected[0])}`);
  }

  panel(name, params = {}) {
    return bodyOf(this.post(`/v1/analytics/${name}`, { period: { name: 'all' }, ...params }), 200);
  }

  /** Takes panel names, or pairs of a name and its parameters. */
  submit(...panels) {
    const endpoints = panels
      .map((panel) => [panel].flat())
      .map(([name, params]) => ({ path: `/${name}`, params: { period: { name: 'all' }, ...params } }));
    return bodyOf(this.post('/v1/reports/queries', { endpoints }), 202);
  }

  query({ queryId }) {
    return this.read(`/v1/reports/queries/${queryId}`);
  }

  finished(query, timeoutMs) {
    return until(
      () => this.query(query),
      ({ status }) => ENDED.has(status),
      timeoutMs,
    );
  }

  /** The sum of the samples whose name and labels start so. */
  async metric(prefix) {
    const lines = (await this.get('/metrics')).text
      .split('\n')
      .filter((line) => line.startsWith(`endcap_${prefix}`));
    return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }
}
