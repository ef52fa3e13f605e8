import { quote } from '#tabular';
import { NOTHING_IMPORTED } from './import-record.js';
import { Redaction } from './redaction.js';

const LONG_ID = 'long-'.repeat(25);

test.each(['u1', 'a.b+c@example.com', 'say "hi"', '顧客(7)', LONG_ID])(
  '%s goes from a message that quotes it',
  (userId) => {
    expect(new Redaction([userId]).ofText(`${quote(userId)} looks like a heading.`)).toBe(
      '"[erased]" looks like a heading.',
    );
  },
);

test('an id goes from a quoted row, and a longer id stays', () => {
  expect(new Redaction(['u1']).ofText(quote('Ann\tu1,u12,xu1'))).toBe(quote('Ann\t[erased],u12,xu1'));
});

test("a preview loses the user's ids and events, and nothing else", () => {
  const state = {
    ...NOTHING_IMPORTED,
    sample: ['u1', 'u1-b', { type: 'view', userId: 'u1' }, { type: 'view', userId: 'u2' }],
    columns: { read: [], ignored: ['u1', 'Name'] },
  };
  expect(new Redaction(['u1']).ofState(state)).toEqual({
    ...NOTHING_IMPORTED,
    sample: ['u1-b', { type: 'view', userId: 'u2' }],
    columns: { read: [], ignored: ['[erased]', 'Name'] },
  });
});
