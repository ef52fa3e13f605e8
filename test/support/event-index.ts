import { until } from './eventually.ts';

const UNINDEXED =
  'SELECT id FROM event_files WHERE retiredIn IS NULL AND id NOT IN (SELECT fileId FROM index_files WHERE retiredAt IS NULL)';

/** Moves the clock on until every live event file has its index, which is a minute after a worker first saw it. */
export function untilIndexed(select, advanceClock) {
  const step = async () => {
    if ((await select(UNINDEXED)).length === 0) return true;
    await advanceClock(5000);
    return false;
  };
  return until(step, Boolean, 90_000);
}

export async function indexAll(stack) {
  await stack.drained('events');
  await untilIndexed(
    (statement) => stack.sql(statement),
    (ms) => stack.setClock(stack.now() + ms),
  );
}
