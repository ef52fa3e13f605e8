import { AnalyticsModel } from './analytics-model.ts';
import { PANEL_NAMES } from './route-scopes.ts';
import { TRADED_CAMPAIGNS, trade } from './analytics-trade.ts';
import { Random, times } from './random.ts';

const DAY_MS = 86_400_000;
// Around the days on which Lord Howe moves by half an hour, São Paulo skips midnight, and Berlin repeats an hour.
export const DATES = [
  '2017-09-30',
  '2017-10-01',
  '2017-10-14',
  '2017-10-15',
  '2017-10-16',
  '2017-10-28',
  '2017-10-29',
];
const ZONES = [
  'UTC',
  'Asia/Kolkata',
  'Asia/Kathmandu',
  'America/Sao_Paulo',
  'Europe/Berlin',
  'Australia/Lord_Howe',
  'America/St_Johns',
];
const VALUES = {
  device: ['desktop', 'smart', 'tablet', 'unknown'],
  domain: ['a.example', 'b.example'],
  category: ['News', 'news', "it's; --", '～', '😀', '__proto__', '$p0'],
  url: ['/a', '/b.html', '/セール', '/c/', '/a[1]', '/#/cart'],
  campaignId: ['c1', 'C1', 'c2'],
};

/** Seeded traffic, and seeded questions about it, for a service and the model alike. */
export function analyticsScenario(stack, seed) {
  const random = new Random(seed);
  const model = new AnalyticsModel(new Map(TRADED_CAMPAIGNS.map((id) => [id, id])));
  const maybe = (values) => (random.chance(0.8) ? random.pick(values) : undefined);
  const sent = [];
  let tradeDates;

  /** Events as the model keeps them. The API makes spends and claims only for today, so those of past dates go straight into the queue. */
  function randomEvent() {
    const type = random.pick([
      'view',
      'view',
      'view',
      'impression',
      'impression',
      'click',
      'conversion',
      'refund',
      'spend',
      'claim',
    ]);
    const atMs =
      Date.parse(random.pick(DATES)) +
      (random.chance(0.3) ? random.int(0, 95) * 900_000 - random.int(0, 1) : random.int(0, DAY_MS - 1));
    const common = {
      id: `e${sent.length}-${random.int(0, 1e9)}`,
      type,
      atMs,
      userId: maybe(times(40, (n) => `u${n}`)),
      device: 'unknown',
    };
    const micros = BigInt(random.int(1, 5e6));
    if (type === 'spend' || type === 'claim')
      return {
        ...common,
        campaignId: random.pick(VALUES.campaignId),
        micros: type === 'spend' ? micros : undefined,
      };
    const url = maybe(VALUES.url);
    const details = {
      url,
      domain: url && maybe(VALUES.domain),
      category: maybe(VALUES.category),
      campaignId: maybe(VALUES.campaignId),
    };
    return {
      ...common,
      ...details,
      device: random.pick(VALUES.device),
      sessionId: maybe(times(90, (n) => `s${n}`)),
      micros: type === 'conversion' || type === 'refund' ? micros : undefined,
    };
  }

  /** An earlier event again: the same, or its id under another type or campaign or on another day, where it counts anew. */
  function repeatOf(event) {
    if (event.type === 'spend' || random.chance(0.7)) return event;
    if (event.type !== 'claim' && random.chance(0.3))
      return { ...event, campaignId: maybe(VALUES.campaignId) };
    return random.chance(0.5) || event.type !== 'view'
      ? { ...event, atMs: event.atMs + DAY_MS }
      : { ...event, type: 'click' };
  }

  function isRivalCopy({ type, id, campaignId }, earlier) {
    return ['conversion', 'refund'].includes(type) && id === earlier.id && campaignId !== earlier.campaignId;
  }

  async function sendBatch(service) {
    const events = times(random.int(5, 60), () =>
      sent.length > 0 && random.chance(0.25) ? repeatOf(random.pick(sent)) : randomEvent(),
    );
    // The first copy of an order to be stored keeps its campaign, and two workers may store batches in either order.
    if (events.some((event) => sent.some((earlier) => isRivalCopy(event, earlier))))
      await stack.drained('events');
    sent.push(...events);
    for (const event of events) model.add(event);
    const { own = [], outside = [] } = Object.groupBy(events, ({ type }) =>
      type === 'spend' || type === 'claim' ? 'own' : 'outside',
    );
    const items = outside.map(({ atMs, micros, domain, url, ...fields }) => ({
      ...fields,
      at: new Date(atMs).toISOString(),
      url: domain ? `https://${domain.toUpperCase()}${random.pick(['', '.'])}${encodeURI(url)}?q=1#top` : url,
      value: micros && (Number(micros) / 1e6).toFixed(6),
    }));
    const lines = items.map((item) => JSON.stringify(item)).join('\n');
    const imported =
      random.chance(0.2) &&
      (await service.importEvents(lines, '', { 'content-type': 'application/x-ndjson' }));
    // An import refuses an id that comes again a day later, which counts anew when it is sent live.
    if (imported.status !== 'done') await service.send(items);
    const charged = (event) =>
      event.type === 'spend'
        ? { micros: String(event.micros), charge: `w:${event.id}`, budgetDay: '2017-10-01' }
        : {};
    const queued = own.map((event) => ({
      type: event.type,
      id: event.id,
      at: event.atMs,
      userId: event.userId,
      campaignId: event.campaignId,
      ...charged(event),
    }));
    await stack.sendMessage('events', JSON.stringify({ version: 1, events: queued }));
  }

  /** Moves the clock on by up to three days. From then on, some questions are about the two days of trade. */
  async function sendTrade(service) {
    tradeDates = await trade(stack, service, model, random, VALUES);
  }

  /** The first round is about the day on which more was given back than taken, and has no filter to hide that. */
  function datesAndFilters(round) {
    if (tradeDates && round === 0) return [tradeDates.slice(1), {}];
    if (tradeDates && random.chance(0.2)) return [tradeDates, { ...VALUES, campaignId: TRADED_CAMPAIGNS }];
    return [DATES, VALUES];
  }

  /** `ask(panel, params)` gives the result. */
  async function compareEveryPanel(rounds, ask) {
    await stack.drained('events');
    for (let round = 0; round < rounds; round++) {
      for (const panel of PANEL_NAMES) {
        const [dates, filterValues] = datesAndFilters(round);
        const interval = random.pick(['hour', 'hour', 'day', 'week', 'month']);
        const from = random.int(0, dates.length - 1);
        const isBucketed = panel === 'timeseries' || (panel === 'campaigns' && random.chance(0.5));
        const to = isBucketed && interval === 'hour' ? from : random.int(from, dates.length - 1);
        const filtered = Object.entries(filterValues).filter(() => random.chance(0.15));
        const params = {
          period: { from: dates[from], to: dates[to] },
          timeZone: random.pick(ZONES),
          filters: Object.fromEntries(
            filtered.map(([field, values]) => [field, times(2, () => random.pick(values))]),
          ),
          ...(isBucketed && { interval }),
          ...(['articles', 'categories', 'campaigns'].includes(panel) &&
            random.chance(0.5) && { offset: random.int(0, 3), limit: random.int(1, 4) }),
        };
        const before = model.answer(panel, params, stack.now());
        const { period, ...figures } = await ask(panel, params);
        // The present may have entered another bucket meanwhile.
        const after = model.answer(panel, params, stack.now());
        const flagsOf = ({ list }) => JSON.stringify(list?.map(({ partial, future }) => [partial, future]));
        const expected = flagsOf(figures) === flagsOf(before) ? before : after;
        expect({ panel, params, figures }).toEqual({ panel, params, figures: expected });
        expect(period.from.slice(0, 10)).toBe(dates[from]);
      }
    }
  }

  return { model, sendBatch, sendTrade, compareEveryPanel };
}
