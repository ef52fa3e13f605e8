import { chunk } from '../../dist/libs/core/index.js';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';

export const CAMPAIGNS = 300;
export const PER_USER = 30;
export const content = { banner: 'https://example.com/banners/spring.png' };

/** A user is on the list of every tenth campaign. */
const STEP = CAMPAIGNS / PER_USER;
const CAPPED_PER_USER = 5;
const EVERY_DAY = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

function rulesOf(number) {
  return {
    targeted: true,
    content,
    placements: ['home', 'search'],
    weight: 1 + (number % 3),
    hours: [{ days: EVERY_DAY, from: '00:00', to: '24:00' }],
    segments: { exclude: ['opt-outs'] },
    price: { per: 'click', amount: '0.4' },
    frequencyCap:
      number < CAPPED_PER_USER * STEP ? { impressions: number < STEP ? 2 : 3, per: 'week' } : null,
    budget: { total: '100000', daily: '1000' },
  };
}

/** Live campaigns that use every rule. Each user is on 30 lists, has seen 5 capped campaigns twice, and so is capped on one. */
export async function loadCampaigns(service, users, nowMs = Date.now()) {
  await service.segment('opt-outs', ['opted-out']);
  const imports = [];
  for (let number = 0; number < CAMPAIGNS; number++) {
    await service.campaign(`c${number}`, rulesOf(number));
    const userIds = times(Math.ceil(users / STEP), (index) => `user-${index * STEP + (number % STEP)}`);
    imports.push(await service.startList(`c${number}`, userIds));
  }
  const impressions = times(users * CAPPED_PER_USER * 2, (index) => {
    const user = Math.floor(index / (CAPPED_PER_USER * 2));
    const campaignId = `c${(user % STEP) + STEP * (index % CAPPED_PER_USER)}`;
    return {
      id: `seen-${index}`,
      type: 'impression',
      at: new Date(nowMs),
      campaignId,
      userId: `user-${user}`,
    };
  });
  for (const batch of chunk(impressions, 1000)) await service.send(batch);
  for (const started of imports) await service.ended(started, 3_600_000);
  await until(
    () => service.feed(`user-${users - 1}`),
    ({ length }) => length === PER_USER - 1,
    3_600_000,
  );
}

/** The mean over the feeds that `work` asks for. */
export async function readUnitsDuring(service, work) {
  const read = () => Promise.all(['sum', 'count'].map((part) => service.metric(`feed_read_units_${part}`)));
  const [unitsBefore, feedsBefore] = await read();
  await work();
  const [units, feeds] = await read();
  return (units - unitsBefore) / (feeds - feedsBefore);
}
