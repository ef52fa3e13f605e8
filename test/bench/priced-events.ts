import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { defaultService, secondsOf, show } from './harness.ts';
import { httpRequest, load } from './load.ts';

const CAMPAIGNS = 100;
const BATCH = 1000;
let lastId = 0;

function batch(prefix) {
  const at = new Date().toISOString();
  const items = times(BATCH, () => {
    const n = ++lastId;
    return `{"id":"seen-${n}","at":"${at}","type":"impression","campaignId":"${prefix}${n % CAMPAIGNS}","userId":"u${n % 300_000}","sessionId":"s${n >> 2}","url":"https://www.example.com/articles/${(n * 7919) % 5000}.html","device":"smart"}`;
  });
  return httpRequest('POST', '/v1/events', `{"items":[${items.join()}]}`);
}

/** Rates until the last answer, and until analytics has committed the events and their spends. */
async function send(service, prefix, events) {
  const [firstId, before] = [lastId, await service.metric('events_ingested_total')];
  const charges = prefix === 'priced' ? BATCH : 0;
  const answering = await secondsOf(() =>
    load(service.url, {
      next: () => batch(prefix),
      isGood: (answer) =>
        answer.includes(`"accepted":${BATCH}`) && answer.split('"accepted"}').length === charges + 1,
      connections: 4,
      isOver: () => lastId - firstId >= events,
    }),
  );
  const sent = lastId - firstId;
  const ingesting = await secondsOf(() =>
    until(
      () => service.metric('events_ingested_total'),
      (count) => count - before === sent * (1 + charges / BATCH),
      600_000,
    ),
  );
  return { answered: sent / answering, committed: sent / (answering + ingesting) };
}

export async function run({ rows = 500_000 }) {
  await using service = await defaultService();
  const budget = { total: '1000000', daily: '500000' };
  for (let number = 0; number < CAMPAIGNS; number++) {
    await service.campaign(`free${number}`, { budget });
    await service.campaign(`priced${number}`, {
      budget,
      price: { per: 'thousandImpressions', amount: '2.5' },
    });
  }
  await send(service, 'priced', rows / 10);
  const unpriced = await send(service, 'free', rows);
  const priced = await send(service, 'priced', rows);
  show(`Priced events a second, in batches of ${BATCH}`, priced.answered);
  show('  until they and their spends are in analytics', priced.committed);
  show('Unpriced events a second', unpriced.answered);
  show('  until they are in analytics', unpriced.committed);
  show('Priced as a share of unpriced', priced.answered / unpriced.answered);
}
