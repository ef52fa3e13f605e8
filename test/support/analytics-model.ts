// The panels as the contract words them, over a plain list, sharing no code with the product.

const byCodePoint = (first, second) => Buffer.compare(Buffer.from(first ?? ''), Buffer.from(second ?? ''));

function money(micros) {
  if (micros < 0n) return `-${money(-micros)}`;
  return (
    `${micros / 1_000_000n}.${String(micros % 1_000_000n).padStart(6, '0')}`.replace(/\.?0*$/, '') || '0'
  );
}

function distinct(events, field) {
  return new Set(events.map((event) => event[field]).filter((value) => value !== undefined)).size;
}

function metrics(events) {
  const ofType = (type) => events.filter((event) => event.type === type);
  const sum = (type) => ofType(type).reduce((total, { micros = 0n }) => total + micros, 0n);
  const [impressions, clicks] = [ofType('impression').length, ofType('click').length];
  return {
    views: ofType('view').length,
    sessions: distinct(events, 'sessionId'),
    users: distinct(events, 'userId'),
    impressions,
    clicks,
    invalidClicks: ofType('invalid_click').length,
    conversions: ofType('conversion').length,
    claims: ofType('claim').length,
    ctr: impressions === 0 ? null : clicks / impressions,
    revenue: money(sum('conversion') - sum('refund')),
    refunds: money(sum('refund')),
    redemptions: ofType('redemption').length - ofType('redemption_reversed').length,
    spend: money(sum('spend')),
  };
}

function remembering(compute) {
  const answers = new Map();
  return (key) => answers.get(key) ?? answers.set(key, compute(key)).get(key);
}

/** `2026-03-29T03:00:00+02:00`, by Intl alone. That is slow, and each answer asks about the same instants. */
const localTimeIn = remembering((timeZone) => {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  return remembering((instantMs) => {
    const local = format.format(instantMs).replace(' ', 'T');
    const minutes = Math.round((Date.parse(`${local}Z`) - instantMs) / 60_000);
    const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
    return timeZone === 'UTC' ? `${local}Z` : `${local}${minutes < 0 ? '-' : '+'}${offset}`;
  });
});

/** An order and its refunds must also not name different users. */
const SAME_IN = { conversion: ['id', 'type'], refund: ['id', 'type', 'micros'] };

export class AnalyticsModel {
  #events = [];
  #names;

  /** `names` has the campaigns that exist. Events may name others. */
  constructor(names) {
    this.#names = names;
  }

  add(event) {
    const dayOf = ({ atMs }) => Math.floor(atMs / 86_400_000);
    const repeats = (kept) =>
      (SAME_IN[event.type] ?? ['id', 'type', 'campaignId']).every((field) => kept[field] === event[field]) &&
      (!(event.type in SAME_IN) || (kept.userId ?? event.userId) === (event.userId ?? kept.userId)) &&
      (dayOf(kept) === dayOf(event) || Math.abs(kept.atMs - event.atMs) <= 3_600_000);
    if (!this.#events.some(repeats)) this.#events.push(event);
  }

  get size() {
    return this.#events.length;
  }

  answer(panel, { period, timeZone, filters = {}, offset = 0, limit = 100, interval }, nowMs = Infinity) {
    const localTime = localTimeIn(timeZone);
    const inPeriod = (instantMs) =>
      localTime(instantMs).slice(0, 10) >= period.from && localTime(instantMs).slice(0, 10) <= period.to;
    const events = this.#events.filter(
      (event) =>
        Object.entries(filters).every(([field, values]) => values.includes(event[field])) &&
        inPeriod(event.atMs),
    );
    const views = events.filter(({ type }) => type === 'view');
    const groups = (some, keyOf) => [...Map.groupBy(some, keyOf)].filter(([key]) => key !== undefined);
    const page = (rows, order) => ({
      list: rows.sort(order).slice(offset, offset + limit),
      total: rows.length,
    });
    const viewed = (group) => ({ views: group.length, sessions: distinct(group, 'sessionId') });
    const viewsBy = (field) =>
      Object.fromEntries(
        groups(views, (event) => event[field]).map(([value, group]) => [value, group.length]),
      );

    if (panel === 'summary') return metrics(events);
    if (panel === 'filters')
      return { devices: viewsBy('device'), domains: viewsBy('domain'), categories: viewsBy('category') };
    if (panel === 'articles') {
      const rows = groups(views, ({ url, domain }) => url && `${domain} ${url}`).map(([, group]) => ({
        url: group[0].url,
        domain: group[0].domain ?? null,
        ...viewed(group),
      }));
      return page(
        rows,
        (a, b) => b.views - a.views || byCodePoint(a.domain, b.domain) || byCodePoint(a.url, b.url),
      );
    }
    if (panel === 'categories') {
      const rows = groups(views, ({ category }) => category).map(([category, group]) => ({
        category,
        ...viewed(group),
      }));
      return page(rows, (a, b) => b.views - a.views || byCodePoint(a.category, b.category));
    }
    const buckets = bucketsOf(events, period, interval ?? 'day', localTime, inPeriod);
    if (panel === 'timeseries')
      return {
        interval: interval ?? 'day',
        list: buckets.map(([start, group, quarters]) => ({
          start,
          ...flagsOf(quarters, inPeriod, nowMs),
          ...metrics(group),
        })),
      };
    const rows = (interval ? buckets : [[undefined, events]]).flatMap(([start, some]) =>
      groups(some, ({ campaignId }) => campaignId)
        .map(([campaignId, group]) => ({
          start,
          campaignId,
          name: this.#names.get(campaignId) ?? null,
          ...metrics(group),
        }))
        .sort((a, b) => Number(b.spend) - Number(a.spend) || byCodePoint(a.campaignId, b.campaignId)),
    );
    return { interval, ...page(rows, () => 0) };
  }
}

function flagsOf(quarters, inPeriod, nowMs) {
  if (quarters.find(inPeriod) > nowMs) return { future: true };
  return quarters.some((atMs) => !inPeriod(atMs) || atMs + 900_000 > nowMs) ? { partial: true } : {};
}

/** Each bucket's start, events and quarter hours. It walks the quarter hours, and starts one wherever the local clock shows another. */
function bucketsOf(events, period, interval, localTime, inPeriod) {
  const mondayOf = (date) =>
    new Date(Date.parse(date) - ((new Date(date).getUTCDay() + 6) % 7) * 86_400_000)
      .toISOString()
      .slice(0, 10);
  const firstDayOf = remembering(
    (date) => ({ week: mondayOf(date), month: `${date.slice(0, 7)}-01` })[interval] ?? date,
  );

  const labelOf = (instantMs) =>
    interval === 'hour'
      ? localTime(instantMs).replace(/:\d\d:\d\d/, '')
      : firstDayOf(localTime(instantMs).slice(0, 10));
  const quarters = new Map();
  const included = new Set();

  for (
    let atMs = Date.parse(firstDayOf(period.from)) - 86_400_000;
    atMs < Date.parse(period.to) + 2 * 86_400_000;
    atMs += 900_000
  ) {
    if (!quarters.has(labelOf(atMs))) quarters.set(labelOf(atMs), []);
    quarters.get(labelOf(atMs)).push(atMs);
    if (inPeriod(atMs)) included.add(labelOf(atMs));
  }
  const buckets = Map.groupBy(events, ({ atMs }) => labelOf(atMs));
  return [...included].map((label) => [
    localTime(quarters.get(label)[0]),
    buckets.get(label) ?? [],
    quarters.get(label),
  ]);
}
