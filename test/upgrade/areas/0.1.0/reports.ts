import { Api } from '../../../support/api.ts';
import { eventually, until } from '../../../support/eventually.ts';

const PARAMS = { period: { from: '2023-09-01', to: '2023-09-02' } };
const REQUEST = { endpoints: ['/summary', '/campaigns'].map((path) => ({ path, params: PARAMS })) };
const queries = {};
let key;

const analyst = ({ url }) => new Api(url, key);
const pathOf = ({ queryId }) => `/v1/reports/queries/${queryId}`;
const submitOnce = (api) => api.post('/v1/reports/queries', REQUEST).set('idempotency-key', 'monthly');
const click = (id, day) => ({ id, at: `${day}T10:00:00Z`, type: 'click', campaignId: 'reported' });

export async function fill({ main }) {
  ({ key } = await main.as('analyst', 'report'));
  await main.send([click('a', '2023-09-01'), click('b', '2023-09-02')]);
  await eventually(async () => expect(await main.panel('summary', PARAMS)).toMatchObject({ clicks: 2 }));
  const api = analyst(main);
  const query = await api.finished((await submitOnce(api).expect(202)).body);
  await api.patch(pathOf(query), { name: 'September', isFavorite: true }).expect(200);
  queries.saved = await api.query(query);
  queries.csv = (await api.get(`${pathOf(query)}/endpoints/1/csv`).expect(200)).text;
}

/** With the query engine paused, a query gets as far as choosing its data. An event then arrives too late for it. */
export async function interrupt(deployment) {
  const { main } = deployment;
  process.kill(main.child.engines().query, 'SIGSTOP');
  queries.running = await analyst(main).submit(['timeseries', PARAMS], ['summary', PARAMS]);
  await until(
    () => deployment.sql(`SELECT state FROM jobs WHERE id = '${queries.running.queryId}'`),
    ([{ state }]) => JSON.stringify(state).includes('cut'),
  );
  await main.send([click('late', '2023-09-02')]);
}

export async function enqueue({ main }) {
  const firstDay = { period: { from: '2023-09-01', to: '2023-09-01' } };
  queries.waiting = await analyst(main).submit(['summary', firstDay]);
}

export function check({ main }) {
  test('a saved query keeps its name, its results and its CSV', async () => {
    const api = analyst(main);
    expect(queries.saved).toMatchObject({ status: 'processed', name: 'September', isFavorite: true });
    expect(await api.query(queries.saved)).toMatchObject(queries.saved);
    expect((await api.query(queries.saved)).endpoints.map(({ engine }) => engine)).toEqual([
      'duckdb',
      'duckdb',
    ]);
    const { text } = await api.get(`${pathOf(queries.saved)}/endpoints/1/csv`).expect(200);
    const cells = (csv) => csv.trim().split(/\r?\n|,/);
    expect(cells(text)).toEqual(expect.arrayContaining(cells(queries.csv)));
    const history = await api.readAll('/v1/reports/queries', 100);
    expect(history.map(({ queryId }) => queryId)).toContain(queries.saved.queryId);
  });

  test('its Idempotency-Key still leads to it', async () => {
    expect((await submitOnce(analyst(main))).body).toMatchObject({ queryId: queries.saved.queryId });
  });

  test('it can be run again, on the data of now', async () => {
    const api = analyst(main);
    await eventually(async () => expect(await main.panel('summary', PARAMS)).toMatchObject({ clicks: 3 }));
    const { body } = await api.post(`${pathOf(queries.saved)}/rerun`).expect(202);
    expect((await api.finished(body)).endpoints[0].result).toMatchObject({ clicks: 3 });
  });

  test('a query that was running finishes, on the data of its start', async () => {
    expect(await analyst(main).finished(queries.running)).toMatchObject({
      status: 'processed',
      endpoints: [{ result: { list: [{ clicks: 1 }, { clicks: 1 }] } }, { result: { clicks: 2 } }],
    });
  });

  test('a query that had not started finishes', async () => {
    expect(await analyst(main).finished(queries.waiting)).toMatchObject({
      status: 'processed',
      endpoints: [{ result: { clicks: 1 } }],
    });
  });
}
