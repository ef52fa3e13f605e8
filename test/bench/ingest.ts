import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { dataFolderWith, generateEvents } from './event-data.ts';
import { defaultService, secondsOf, show } from './harness.ts';
import { httpRequest, load } from './load.ts';

const EVENTS = 1_000_000;
let lastId = 0;

/** One in twenty is a click, which also becomes a row of its user's activity. */
function batch(size) {
  const at = new Date().toISOString();
  const items = times(size, () => {
    const n = ++lastId;
    const page = (n * 7919) % 5000;
    return `{"id":"live-${n}","at":"${at}","type":"${n % 20 === 0 ? 'click' : 'view'}","userId":"u${n % 300_000}","sessionId":"s${n >> 2}","url":"https://www.example.com/articles/${page}.html","category":"Category ${page % 40}","device":"smart"}`;
  });
  return httpRequest('POST', '/v1/events', `{"items":[${items.join()}]}`);
}

export async function ingest(service, events, size = 1000) {
  const firstId = lastId;
  const before = await service.metric('events_ingested_total');
  const seconds = await secondsOf(async () => {
    await load(service.url, {
      next: () => batch(size),
      isGood: (answer) => answer.includes(`"accepted":${size}`),
      connections: size === 1 ? 256 : 2,
      isOver: () => lastId - firstId >= events,
    });
    await until(
      () => service.metric('events_ingested_total'),
      (count) => count - before === lastId - firstId,
      600_000,
    );
  });
  return (lastId - firstId) / seconds;
}

export async function run({ rows = 20_000_000 }) {
  for (const stored of [0, rows]) {
    await using service = await defaultService(
      await dataFolderWith(stored === 0 ? [] : await generateEvents(stored, 1)),
    );
    await ingest(service, EVENTS / 10);
    show(`Events a second, from HTTP to committed, into a day of ${stored}`, await ingest(service, EVENTS));
    show('  with one event a request', await ingest(service, EVENTS / 10, 1));
  }
}
