import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { completeResult } from './former-results.js';

const stored = (result) =>
  Readable.from([...Buffer.from(JSON.stringify(result))].map((byte) => Buffer.of(byte)));
const opened = async (panel, params, result) => json(await completeResult({ panel, params }, stored(result)));

test('a result of 0.1.0 gains the later metrics, in every row', async () => {
  const added = { refunds: '0', redemptions: null };
  expect(await opened('summary', {}, { views: 1 })).toEqual({ views: 1, ...added });
  expect(await opened('timeseries', { interval: 'hour' }, { list: [{ views: 1 }, { views: 2 }] })).toEqual({
    list: [
      { views: 1, ...added },
      { views: 2, ...added },
    ],
    interval: 'hour',
  });
});

test('any other opens as it was stored', async () => {
  const pages = { list: [{ url: '/セール', views: 1 }], total: 1 };
  expect(await opened('articles', {}, pages)).toEqual(pages);
  expect(await opened('summary', {}, { refunds: '2' })).toEqual({ refunds: '2' });
});
