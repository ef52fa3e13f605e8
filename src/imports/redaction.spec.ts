import { quote } from '#tabular';
import { NOTHING_IMPORTED } from './import-record.js';
import { Redaction, possibleIds } from './redaction.js';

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

test("a preview loses the events without a user in the user's session", () => {
  const others = [{ sessionId: 's1', userId: 'u2' }, { sessionId: 's2' }, { type: 'view' }];
  const sample = [{ sessionId: 's1' }, { sessionId: 's1', userId: 'u1' }, { userId: 'u1' }, ...others];
  expect(new Redaction(['u1']).ofState({ ...NOTHING_IMPORTED, sample }).sample).toEqual(others);
});

test.each(['u1', 'a.b+c@example.com', 'say "hi"', '顧客(7)', '0b9f6c1e-55aa-4c3d-9e21-7d1f00c4a8b2'])(
  '%s is among the possible ids of a message that quotes its row, and the words around the quote are not',
  (userId) => {
    const errors = [{ line: 7, message: `${quote(`A\t${userId},1`)} is not an id.` }];
    const ids = [...possibleIds([{ state: { ...NOTHING_IMPORTED, errors }, error: null }])];
    expect(ids).toContain(userId);
    expect(ids).not.toContain('id');
  },
);
