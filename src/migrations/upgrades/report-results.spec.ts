import { completeResult } from './report-results.js';

const opened = (panel, params, result) =>
  JSON.parse(completeResult({ panel, params }, JSON.stringify(result)));

test('a result of 0.1.0 gains the later metrics, in every row', () => {
  const added = { refunds: '0', redemptions: null, invalidClicks: 0 };
  expect(opened('summary', {}, { views: 1 })).toEqual({ views: 1, ...added });
  expect(opened('timeseries', { interval: 'hour' }, { list: [{ views: 1 }, { views: 2 }] })).toEqual({
    list: [
      { views: 1, ...added },
      { views: 2, ...added },
    ],
    interval: 'hour',
  });
});

test('a result of 0.2.0 gains invalid clicks, in its comparison too', () => {
  const [stored, added] = [{ refunds: '2' }, { refunds: '2', invalidClicks: 0 }];
  expect(opened('summary', {}, { ...stored, comparison: stored })).toEqual({ ...added, comparison: added });
});

test('any other opens as it was stored', () => {
  const pages = { list: [{ url: '/セール', views: 1 }], total: 1 };
  expect(opened('articles', {}, pages)).toEqual(pages);
});

test.each(['summary', 'articles'])('a result of "%s" that was cut short is not taken for whole', (panel) => {
  expect(completeResult({ panel, params: {} }, '{"views":1')).toBeUndefined();
});
