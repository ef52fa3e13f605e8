import { DAY_MS, HOUR_MS, MINUTE_MS, addDays, formatInstant } from '#core';

export const DEMO_USERS = 5000;
export const DEMO_DAYS = 365;

export interface DemoCampaign {
  readonly fields: { readonly id: string; readonly name: string } & Record<string, unknown>;
  readonly budget?: object;
  /** Every how-manieth user is on its list. */
  readonly listStep?: number;
  /** Spends of 0.25 to make. */
  readonly spends: number;
  readonly claims?: number;
  /** Live impressions to send, ten for each user, which its price charges and its frequency cap counts. */
  readonly impressions?: number;
}

/** Each holds every `listStep`th user. */
export const DEMO_SEGMENTS = [
  { id: 'demo-loyalty', name: 'Loyalty card holders', listStep: 2 },
  { id: 'demo-no-alcohol', name: 'Opted out of alcohol offers', listStep: 7 },
] as const;

/** `total` is the cap over all its campaigns. */
export const DEMO_ADVERTISERS = [
  { id: 'demo-roastery', name: 'Harbour Roastery', total: '1500' },
  { id: 'demo-mills', name: 'Northfield Mills', total: '500' },
  { id: 'demo-orchard', name: 'Old Orchard Foods', total: null },
] as const;

/** What an advertiser has made itself, and which waits for its review. */
export const DEMO_SUBMISSION = {
  id: 'demo-cold-brew',
  name: 'Cold brew launch',
  advertiserId: 'demo-roastery',
  published: true,
  placements: ['home'],
  content: {
    title: 'Cold brew is here',
    text: 'Steeped for 18 hours. Find it in the chilled aisle.',
    link: 'https://shop.example/cold-brew',
  },
};

export function demoCampaigns(today: string): DemoCampaign[] {
  const fields = (
    id: string,
    name: string,
    priority: number,
    from: number,
    to: number,
    more: object = {},
  ): DemoCampaign['fields'] => ({
    id: `demo-${id}`,
    name,
    priority,
    published: true,
    beginAt: addDays(today, from),
    endAt: addDays(today, to),
    content: { title: name, link: `https://shop.example/offers/${id}` },
    ...more,
  });
  return [
    {
      fields: fields('free-delivery', 'Free delivery over 40', 10, -365, 90, {
        placements: ['home', 'cart'],
      }),
      budget: { total: '5000' },
      spends: 7300,
    },
    {
      fields: fields('coffee-club', 'Coffee club: second bag half price', 30, -200, 30, {
        targeted: true,
        advertiserId: 'demo-roastery',
        frequencyCap: { impressions: 3, per: 'day' },
        price: { per: 'click', amount: '0.25' },
      }),
      budget: { total: '1200', daily: '900' },
      listStep: 3,
      spends: 2900,
    },
    {
      fields: fields('welcome-back', 'Welcome back coupon', 50, -60, 30, { targeted: true, stock: 500 }),
      budget: { total: '800' },
      listStep: 5,
      spends: 1100,
      claims: 120,
    },
    {
      fields: fields('bakery-flash', 'Bakery flash sale', 80, -2, 5, { stock: 40 }),
      spends: 300,
      claims: 40,
    },
    {
      fields: fields('weekend-wine', 'Weekend wine picks', 20, -120, 20, {
        segments: { exclude: ['demo-no-alcohol'] },
      }),
      budget: { total: '250' },
      spends: 1000,
    },
    {
      fields: fields('lunch-deal', 'Lunch deal: sandwich and a drink', 60, -30, 60, {
        targeted: true,
        segments: { include: ['demo-loyalty'] },
        placements: ['home'],
        hours: [{ days: ['mon', 'tue', 'wed', 'thu', 'fri'], from: '11:30', to: '14:00' }],
      }),
      spends: 0,
    },
    ...Object.entries({ Porridge: 3, Granola: 2, Muesli: 1 }).map(([brand, weight]) => ({
      fields: fields(`breakfast-${brand.toLowerCase()}`, `Breakfast aisle: ${brand}`, 5, -45, 45, {
        advertiserId: brand === 'Muesli' ? 'demo-orchard' : 'demo-mills',
        placements: ['search'],
        weight,
        frequencyCap: { impressions: 10, per: 'week' },
        price: { per: 'thousandImpressions', amount: '8' },
      }),
      budget: { total: '300' },
      spends: 0,
      impressions: 200 * weight,
    })),
    { fields: fields('summer-grill', 'Grill season', 40, -220, -130), spends: 0 },
    {
      fields: fields('spring-garden', 'Spring garden preview', 25, 21, 60, { targeted: true }),
      budget: { daily: '150', pacing: 'even' },
      listStep: 4,
      spends: 0,
    },
    { fields: fields('pet-week', 'Pet week', 15, 7, 14, { published: false }), spends: 0 },
  ];
}

export function demoUser(number: number): string {
  return `u${number + 1}`;
}

const PAGES: Record<string, readonly string[]> = {
  Recipes: [
    'weeknight-pasta',
    'sourdough-basics',
    'one-pot-curry',
    'lunchbox-ideas',
    'slow-roast-pork',
    'miso-soup',
  ],
  Offers: ['this-week', 'clearance', 'members-only', 'bundles'],
  Produce: ['in-season', 'local-farms', 'storing-herbs'],
  Drinks: ['coffee-guide', 'wine-under-ten', 'cold-brew'],
  Bakery: ['daily-bread', 'celebration-cakes'],
  Household: ['refill-station', 'spring-cleaning'],
};
const ARTICLES = Object.entries(PAGES).flatMap(([category, pages]) =>
  pages.map((page) => ({
    category,
    url: `https://${category === 'Recipes' ? 'recipes' : 'shop'}.example.com/${category.toLowerCase()}/${page}`,
  })),
);
const DEVICES = ['smart', 'smart', 'smart', 'smart', 'desktop', 'desktop', 'tablet'];

/** The same numbers for the same seed, so that running the demo again adds nothing twice. */
function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const twice = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((twice ^ (twice >>> 15)) >>> 0) / 2 ** 32;
  };
}

/** One UTC day's visits up to `nowMs`, as JSON Lines: more at weekends and in the evening, and growing over the year. */
export function demoDay(day: number, nowMs: number, campaigns: readonly DemoCampaign[]): string {
  const random = seededRandom(day);
  const favouringFirst = <Item>(items: readonly Item[]): Item | undefined =>
    items[Math.floor(random() ** 2 * items.length)];
  const date = new Date(day * DAY_MS);
  const today = date.toISOString().slice(0, 10);
  const running = campaigns.filter(
    ({ fields }) => fields.published && String(fields.beginAt) <= today && today <= String(fields.endAt),
  );
  const growth = 1 - (nowMs - date.getTime()) / (2.5 * DEMO_DAYS * DAY_MS);
  const visits = 130 * growth * (date.getUTCDay() % 6 === 0 ? 1.35 : 1) * (0.9 + random() * 0.2);
  const lines: string[] = [];
  for (let visit = 0; visit < visits; visit++) {
    const user = Math.floor(random() ** 1.5 * DEMO_USERS);
    const visitor = {
      userId: demoUser(user),
      sessionId: `demo-${day}-${visit}`,
      device: DEVICES[user % DEVICES.length],
    };
    let at = date.getTime() + Math.floor(Math.sqrt(random()) * 23 * HOUR_MS);
    let step = 0;
    const add = (type: string, details: object | undefined): void => {
      at += Math.floor(random() * 2 * MINUTE_MS);
      if (at <= nowMs)
        lines.push(
          JSON.stringify({
            id: `${visitor.sessionId}-${step++}`,
            at: formatInstant(at),
            type,
            ...visitor,
            ...details,
          }),
        );
    };
    do add('view', favouringFirst(ARTICLES));
    while (random() < 0.55);
    if (random() < 0.15) continue;
    const campaignId = favouringFirst(running)?.fields.id;
    add('impression', { campaignId });
    if (random() > 0.12) continue;
    add('click', { campaignId });
    if (random() < 0.3)
      add('conversion', {
        campaignId,
        value: `${8 + Math.floor(random() * 70)}.${random() < 0.5 ? '50' : '99'}`,
      });
  }
  return lines.map((line) => `${line}\n`).join('');
}
