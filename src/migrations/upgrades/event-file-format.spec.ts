import { DuckDBInstance } from '@duckdb/node-api';
import { outdatedRows, upgradedColumns } from './event-file-format.js';

const EVENT = {
  at_ms: 100,
  type: 'view',
  user_id: null,
  session_id: null,
  campaign_id: 'sale',
  micros: null,
  url: null,
  domain: null,
  import_id: null,
  erased: null,
};
const NO_ERASURES = 0;

/** Whether the row makes its file outdated, and what the upgrade makes of it. */
async function upgrade(fields, endedAt) {
  const erasure = { endedAt, laterImportIds: ['later'] };
  const duckDb = await DuckDBInstance.create();
  const connection = await duckDb.connect();
  const columns = Object.entries({ ...EVENT, ...fields }).map(([name, value]) => {
    const type = ['at_ms', 'micros', 'erased'].includes(name) ? 'BIGINT' : 'VARCHAR';
    return `${value === null ? 'NULL' : `'${value as string}'`}::${type} AS ${name}`;
  });
  const select = `SELECT coalesce(${outdatedRows(erasure)}, false) AS isOutdated, ${upgradedColumns(erasure)} FROM (SELECT ${columns.join(', ')})`;
  const [row] = (await connection.runAndReadAll(select)).getRowObjects();
  duckDb.closeSync();
  return row;
}

test('a repeated spend belongs to no campaign and no user, and keeps what the ledger needs', async () => {
  expect(await upgrade({ type: 'repeated_spend', user_id: 'ann', micros: 5 }, NO_ERASURES)).toMatchObject({
    isOutdated: true,
    type: 'spend',
    micros: 0n,
    user_id: null,
    campaign_id: null,
    credited_micros: 5n,
    credited_campaign_id: 'sale',
  });
});

test.each([
  ['imported, anonymous and from before an erasure', { import_id: 'i' }, 100, true],
  ['from after the last erasure', { import_id: 'i' }, 99, false],
  ['imported after the last erasure', { import_id: 'later' }, 100, false],
  ['of a deployment that erased nobody', { import_id: 'i' }, NO_ERASURES, false],
  ["a user's", { import_id: 'i', user_id: 'ann' }, 100, false],
  ["a session's", { import_id: 'i', session_id: 's' }, 100, false],
  ['not imported', {}, 100, false],
])('an event that is %s is marked as erased or not', async (_, fields, erasedUntil, isMarked) => {
  expect(await upgrade(fields, erasedUntil)).toMatchObject({
    isOutdated: isMarked,
    erased: isMarked ? 1n : null,
    campaign_id: 'sale',
  });
});
