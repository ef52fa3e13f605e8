import * as fc from 'fast-check';
import { parseEventValue } from './event-value.js';

test.each([
  [1.1 * 3, 3_300_000n],
  ['3.3000000000000003', 3_300_000n],
  ['19.989999999999998', 19_990_000n],
  [100.1 - 100, 100_000n],
  [0.3 - 0.1 - 0.2, 0n],
  [123456789.10000001, 123_456_789_100_000n],
  [Math.fround(19.99), 19_990_000n],
  ['999999999999.999999', 999_999_999_999_999_999n],
])('%p is %p micros', (value, micros) => expect(parseEventValue(value)).toBe(micros));

test.each([1 / 3, 0.1234567, '1.0000001', 1e-7, 1 / 128, 123456789012.3456, -3.3, 1e21, '0x10', '', ' 1'])(
  '%p is not rounded into an amount',
  (value) => expect(parseEventValue(value)).toBeUndefined(),
);

test('a basket that was added up in floats comes to its exact total', async () => {
  const line = fc.tuple(fc.integer({ min: 1, max: 9_999_999 }), fc.integer({ min: 1, max: 20 }));
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 10 }), (lines) => {
      const total = lines.reduce((sum, [cents, count]) => sum + (cents / 100) * count, 0);
      const exact = lines.reduce((sum, [cents, count]) => sum + BigInt(cents * count) * 10_000n, 0n);
      expect(parseEventValue(total)).toBe(exact);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
