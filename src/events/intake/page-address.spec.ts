import { parseDomain, parsePageAddress } from './page-address.js';

const KEYS = ['page', 'id'];

test.each([
  ['/a%5b1%5D', '/a[1]', false],
  ['/%40me/a%2Cb%7C%5E', '/@me/a,b|^', false],
  ['/@me/a,b|^', '/@me/a,b|^', false],
  ['/a%2fb%3F%23', '/a%2Fb%3F%23', false],
  ['/50%-off', '/50%25-off', false],
  ['/%E3%82%BB/%83%5a', '/セ/%83Z', false],
  ['/#/cart', '/#/cart', false],
  ['/app#!/%63art/セ', '/app#!/cart/セ', false],
  ['/#!cart', '/#!cart', false],
  ['/#/cart?utm=x&id=1#top', '/#/cart?id=1', true],
  ['/a#top', '/a', true],
  ['/a#!', '/a', true],
  ['/a?', '/a', false],
  ['/a?page=2&%69d=7', '/a?id=7&page=2', false],
  ['/a?utm=x&id=b+c%26%2F%2B#/d', '/a?id=b%20c%26/%2B#/d', true],
  ['/a?id=%83%41', '/a?id=%83A', false],
  ['/a?ids=1', '/a', true],
])('%s is the page %s, which reads as itself', (sent, url, isShortened) => {
  expect(parsePageAddress(sent, KEYS)).toEqual({ domain: undefined, url, isShortened });
  expect(parsePageAddress(url, KEYS)).toEqual({ domain: undefined, url, isShortened: false });
});

test.each(['?utm=', '?id=', '#/'])('a long %s leaves the path', (start) => {
  expect(parsePageAddress(`/thanks${start}${'x'.repeat(100_000)}`, KEYS)?.url).toBe('/thanks');
});

test.each(['a.html', 'mailto:a@example.com', `/${'x'.repeat(4096)}`, `/${'x'.repeat(4096)}?a`])(
  'text %# is no page',
  (sent) => expect(parsePageAddress(sent, KEYS)).toBeUndefined(),
);

test.each([
  ['Example.COM.', 'example.com'],
  ['bücher.example。', 'xn--bcher-kva.example'],
  ['[::1]', '[::1]'],
])('the domain %s is %s in events and filters alike', (host, domain) => {
  expect([parsePageAddress(`https://${host}/`, [])?.domain, parseDomain(host)]).toEqual([domain, domain]);
});
