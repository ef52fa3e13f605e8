import { times } from './random.ts';

/** Views at noon of a date, with the ids `e${from}` and up. */
export const views = (date, from, count, more) =>
  times(count, (index) => ({ id: `e${from + index}`, type: 'view', at: `${date}T12:00:00Z`, ...more }));

export async function viewsIn(api, from, to = from) {
  return (await api.panel('summary', { period: { from, to } })).views;
}
