import { isOutage } from '#runtime';
import { toQueryError } from './trino-errors.js';

const internalError = (message) =>
  toQueryError({ message, errorName: 'GENERIC_INTERNAL_ERROR', errorType: 'INTERNAL_ERROR' });

// As Trino 434 words them, in the seconds after a worker's restart.
test.each([
  "No catalog 'hive'",
  'java.lang.IllegalArgumentException: Unknown function implementation: count<t>(t):bigint',
])('a worker that is half started is an outage, and costs a report no attempt: %s', (message) => {
  expect(isOutage(internalError(message))).toBe(true);
});

test('any other internal error is no outage, and neither is a catalog that does not exist', () => {
  expect(isOutage(internalError('Compiler failed'))).toBe(false);
  const message = "Catalog 'hive' not found";
  expect(isOutage(toQueryError({ message, errorName: 'CATALOG_NOT_FOUND', errorType: 'USER_ERROR' }))).toBe(
    false,
  );
});
