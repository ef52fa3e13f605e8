import { localDay } from './time.js';

test('a day is the same whichever was asked for before', () => {
  // On this night the clocks went from 00:01 back to 23:01.
  const dateAt = (time) => localDay(Date.parse(time), 'America/St_Johns').date;
  expect(
    [
      '2006-10-29T12:00Z',
      '2006-10-29T03:00Z',
      '2006-10-29T02:30Z',
      '2006-10-29T03:00Z',
      '2006-10-30T03:30Z',
    ].map(dateAt),
  ).toEqual(['2006-10-29', '2006-10-28', '2006-10-29', '2006-10-28', '2006-10-30']);
});
