import { until } from './eventually.ts';

/** Moves the clock on until every live event file has its index, which is a minute after a worker first saw it. */
export async function indexAll(stack) {
  await stack.drained('events');
  const unindexed = () =>
    stack.sql(
      'SELECT id FROM event_files WHERE retiredIn IS NULL AND id NOT IN (SELECT fileId FROM event_indexes)',
    );
  await until(
    async () => {
      if ((await unindexed()).length === 0) return true;
      await stack.setClock(stack.now() + 5000);
      return false;
    },
    Boolean,
    90_000,
  );
}
