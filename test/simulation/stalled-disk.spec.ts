import { CAMPAIGN_ID, Disk, Process, Registry, Table } from './budget-fleet.ts';
import { Random } from '../support/random.ts';
import { World } from './world.ts';

test('a disk that stalls gets requests refused, and spend goes on once it answers', async () => {
  const world = new World(Date.parse('2027-03-01T00:00:00Z'));
  let commitMs = 1;
  const simulation = {
    world,
    random: new Random(1),
    table: new Table(),
    registry: new Registry(),
    books: { record: () => undefined },
    campaign: { beginAt: world.now, endAt: null, timeZone: 'UTC' },
    commitMs: () => commitMs,
  };
  const { processor, disk } = await world.finish(Process.start(simulation, new Disk('disk'), 0));
  const spend = (id) =>
    processor.spend([{ id, campaignId: CAMPAIGN_ID, amount: 1n }]).then(
      ([outcome]) => outcome,
      ({ message }) => message,
    );
  expect(await world.finish(spend('first'))).toBe('accepted');

  commitMs = 10_000;
  const stalled = spend('stalled');
  await world.finish(world.sleep(10));
  const waiting = spend('waiting');
  await world.finish(world.sleep(3000));
  expect([await spend('late'), await waiting]).toEqual(Array(2).fill(expect.stringMatching(/disk/)));

  commitMs = 1;
  expect([await world.finish(stalled), await world.finish(spend('next'))]).toEqual(['accepted', 'accepted']);
  expect([...disk.amounts.keys()]).toEqual(['first', 'stalled', 'next']);
});
