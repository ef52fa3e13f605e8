import { eventually } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { times } from '../support/random.ts';
import { adEvent, chargesOf, untilReasons } from '../support/serving.ts';
import { useStack } from '../support/stack.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

let lastId = 0;
const click = (campaignId, more) =>
  adEvent(stack, 'click', campaignId, `c${++lastId}`, { userId: `u${lastId}`, ...more });
const at = (instantMs) => ({ at: new Date(instantMs).toISOString() });
const perClick = (amount) => ({ price: { per: 'click', amount } });
const edit = (id, changes) => service.patch(`/v1/campaigns/${id}`, changes).expect(200);

/** Moves the clock on to the next UTC day, and answers its start. */
async function nextDayAt(offsetMs) {
  const midnight = (Math.floor(stack.now() / DAY) + 1) * DAY;
  await stack.setClock(midnight + offsetMs);
  return midnight;
}

test('an event is charged by the price and the state at its own time', async () => {
  const start = (await nextDayAt(HOUR)) + HOUR;
  await service.campaign('edited', { ...perClick('0.1'), beginAt: '2020-01-01' });
  const steps = [perClick('5'), { published: false }, { published: true, price: null }, perClick('700')];
  for (const [index, changes] of steps.entries()) {
    await stack.setClock(start + (index + 1) * 10 * MINUTE);
    await edit('edited', changes);
  }
  const clicks = [-5, 5, 15, 25, 35, 600].map((minutes) => click('edited', at(start + minutes * MINUTE)));
  expect(await chargesOf(service, clicks)).toEqual([
    'campaign_not_live',
    'accepted',
    'accepted',
    'campaign_not_live',
    'accepted',
  ]);
  await agreeOn(service, 'edited', '705.1');
});

test('a time without a fraction counts for a campaign that was published within its second', async () => {
  const { createdAt } = await service.campaign('prompt', perClick('1'));
  expect(await chargesOf(service, [click('prompt', { at: `${createdAt.slice(0, 19)}Z` })])).toEqual([
    'accepted',
  ]);
});

test('a click for a campaign that Endcap does not have is counted, and says so', async () => {
  await service.campaign('dbl', perClick('1'));
  expect(await chargesOf(service, [click('DBL'), adEvent(stack, 'view', 'DBL', 'v')])).toEqual([
    'unknown_campaign',
  ]);
  await eventually(async () =>
    expect(await service.panel('summary', { filters: { campaignId: ['DBL'] } })).toMatchObject({ clicks: 1 }),
  );
});

describe('repeated clicks', () => {
  const summaryOf = (id) => service.panel('summary', { filters: { campaignId: [id] } });

  test('of one user are charged once, in one request or in many, and are not counted as clicks', async () => {
    await service.campaign('drained', perClick('0.4'));
    const clicks = times(50, () => click('drained', { userId: 'bot' }));
    const requests = [clicks.slice(0, 30), ...clicks.slice(30).map((one) => [one])];
    for (let round = 0; round < 2; round++) {
      const outcomes = (await Promise.all(requests.map((items) => chargesOf(service, items)))).flat();
      expect(outcomes.filter((outcome) => outcome === 'repeated_click')).toHaveLength(49);
    }
    await agreeOn(service, 'drained', '0.4');
    await stack.drained('events');
    expect(await summaryOf('drained')).toMatchObject({ clicks: 1, invalidClicks: 49 });
  });

  test('go by their own times, by the user or else the session, and for each campaign', async () => {
    for (const id of ['first', 'second']) await service.campaign(id, perClick('1'));
    const start = stack.now() + MINUTE;
    await stack.setClock(start + HOUR);
    const after = (seconds, who, id = 'first') =>
      click(id, { userId: undefined, ...who, ...at(start + seconds * 1000) });
    const [ann, guest] = [{ userId: 'ann', sessionId: 's' }, { sessionId: 'g' }];
    const clicks = [
      after(0, ann),
      after(59, ann),
      after(60, ann),
      after(1, ann, 'second'),
      after(2, guest),
      after(3, guest),
      after(4),
      after(5),
      after(6, { sessionId: 's' }),
    ];
    const repeated = (await chargesOf(service, clicks)).map((outcome) => outcome === 'repeated_click');
    expect(repeated).toEqual([false, true, false, false, false, true, false, false, true]);
  });

  test('follow only a click that was charged', async () => {
    await service.campaign('broke', { ...perClick('1'), budget: { total: '0' } });
    const twice = () =>
      chargesOf(
        service,
        times(2, () => click('broke', { userId: 'bo' })),
      );
    expect(await twice()).toEqual(['budget_exhausted', 'budget_exhausted']);
    await service.setBudget('broke', { total: '5' });
    expect(await twice()).toEqual(['accepted', 'repeated_click']);
  });
});

describe('even pacing', () => {
  const hours = [{ days: ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'], from: '06:00', to: '09:00' }];

  test('spreads the cap over the open hours', async () => {
    const midnight = await nextDayAt(0);
    await service.campaign('breakfast', { hours, budget: { daily: '90', pacing: 'even' } });
    await stack.setClock(midnight + 7 * HOUR);
    expect(await service.spendUntilDecided('breakfast', 'too-much', '31')).toBe('paced');
    expect(await service.spendUntilDecided('breakfast', 'an-hour', '30')).toBe('accepted');
    await stack.setClock(midnight + 9 * HOUR - 500);
    expect(await service.spendUntilDecided('breakfast', 'the-rest', '60')).toBe('accepted');
  });

  test('hides a campaign that is ahead, charges its clicks up to the cap, and still holds spends back', async () => {
    const midnight = await nextDayAt(0);
    await service.campaign('ahead', { hours, ...perClick('10'), budget: { daily: '90', pacing: 'even' } });
    await stack.setClock(midnight + 6 * HOUR);
    expect(
      await chargesOf(
        service,
        times(3, () => click('ahead')),
      ),
    ).toEqual(times(3, () => 'accepted'));
    expect(await service.spendUntilDecided('ahead', 'plain', '1')).toBe('paced');
    await untilReasons(service, 'u1', 'ahead', ['paced']);
    await stack.setClock(midnight + 7 * HOUR + MINUTE);
    await untilReasons(service, 'u1', 'ahead', []);
    expect(
      await chargesOf(
        service,
        times(7, () => click('ahead')),
      ),
    ).toEqual([...times(6, () => 'accepted'), 'daily_budget_exhausted']);
    expect(await service.reasons('u1', 'ahead', `?at=${at(midnight + DAY + 7 * HOUR).at}`)).toEqual([]);
  });

  test('needs a cap', async () => {
    await service.campaign('uncapped');
    await service.patch('/v1/campaigns/uncapped/budget', { pacing: 'even' }).expect(400, /needs a cap/);
  });
});

test('the click that uses the last of the budget still gets its coupon', async () => {
  await service.campaign('last-click', { ...perClick('1'), budget: { total: '1' } });
  expect(await chargesOf(service, [click('last-click', { userId: 'cy' })])).toEqual(['accepted']);
  await untilReasons(service, 'cy', 'last-click', ['budget_exhausted']);
  await service.post('/v1/campaigns/last-click/claims', { userId: 'cy' }).expect(201);
});
