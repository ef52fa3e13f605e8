import { completeResult } from './report-results.js';

const opened = (panel, params, result) =>
  JSON.parse(completeResult({ panel, params }, JSON.stringify(result)));

test('a result of 0.1.0 gains the later metrics, in every row', () => {
  const added = { refunds: '0', redemptions: null };
  expect(opened('summary', {}, { views: 1 })).toEqual({ views: 1, ...added });
  expect(opened('timeseries', { interval: 'hour' }, { list: [{ views: 1 }, { views: 2 }] })).toEqual({
    list: [
      { views: 1, ...added },
      { views: 2, ...added },
    ],
    interval: 'hour',
  });
});

test('any other opens as it was stored', () => {
  const pages = { list: [{ url: '/セール', views: 1 }], total: 1 };
  expect(opened('articles', {}, pages)).toEqual(pages);
  expect(opened('summary', {}, { refunds: '2' })).toEqual({ refunds: '2' });
});

test.each(['summary', 'articles'])('a result of "%s" that was cut short is not taken for whole', (panel) => {
  expect(completeResult({ panel, params: {} }, '{"views":1')).toBeUndefined();
});
