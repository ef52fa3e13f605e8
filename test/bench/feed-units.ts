import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { believeClock } from '../support/retention.ts';
import { Stack } from '../support/stack.ts';
import { loadCampaigns, readUnitsDuring } from './feed-data.ts';
import { show } from './harness.ts';

const DAY_MS = 86_400_000;
const USERS = 10;
const CLEARING_MS = 90_000;

/** `rows` is how many campaigns have ended. Each had the measured user on its list, and up to 100 a count of theirs. */
export async function run({ rows: ended = 1000 }) {
  const stack = await new Stack().start({ env: { ENDCAP_DRAIN_SECONDS: '0' } });
  try {
    const service = await stack.serve();
    const units = () => readUnitsDuring(service, () => service.feed('user-0'));
    const endAt = new Date(stack.now() + DAY_MS).toISOString();
    const frequencyCap = { impressions: 3, per: 'campaign' };
    const ids = times(ended, (number) => `ended${number}`);
    const imports = [];
    for (const campaignId of ids) {
      await service.campaign(campaignId, { targeted: true, endAt, frequencyCap });
      imports.push(await service.startList(campaignId, ['user-0']));
    }
    const at = new Date(stack.now());
    await service.send(
      ids
        .slice(0, 100)
        .map((campaignId) => ({ id: 'seen', type: 'impression', at, campaignId, userId: 'user-0' })),
    );
    for (const started of imports) await service.ended(started, 600_000);
    show(`Read units a feed, on the lists of ${ended} live campaigns`, await units());

    await stack.setClock(stack.now() + 3 * DAY_MS);
    await believeClock(stack);
    // A start runs the sweeps that are due.
    await service.restart();
    await loadCampaigns(service, USERS, stack.now());
    await until(units, (cost) => cost === 0.5, CLEARING_MS).catch(() => undefined);
    show('  two days after their end, with 30 lists and 5 counts', await units());
  } finally {
    await stack.stop();
  }
}
