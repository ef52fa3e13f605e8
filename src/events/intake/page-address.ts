import { domainToASCII } from 'node:url';
import { compareCodePoints } from '#core';

const MAX_PAGE_LENGTH = 4096;

export const URL_RULE = `must be a path such as /a.html, or a full URL such as https://www.example.com/a.html, of at most ${MAX_PAGE_LENGTH} characters before any "?" or "#"`;

export interface PageAddress {
  readonly domain: string | undefined;
  /** The path, with the query keys and the route that tell pages apart. */
  readonly url: string;
  /** Whether the text had a query key or a fragment that is no part of the page. */
  readonly isShortened: boolean;
}

const PLAIN_PATH = /^(\/[\w~-]+(\.\w+)?)+\/?$/;
const PERCENT = /(?:%[89a-f][\da-f])+|%[\da-f]{2}|%/gi;
/** What means the same whether or not it is encoded. */
const LITERAL_IN_PATH = /[\w~.!'()*$&+,:;=@[\]^|-]/;
const LITERAL_IN_QUERY = /[\w~.!'()*$,/:;=?@[\]^|-]/;
const ROUTE_MARK = /^#(?:!?\/|!(?=[^?#]))/;
const HOST = /^(?:[^/\\?#@:]*|\[[\da-f:.]+\])$/i;
const NO_HOST = 'path.invalid';

/**
 * Splits a URL into its domain and page. A page has one spelling, whether or not its sender percent-encoded it.
 * Of a query, only `queryKeys` are kept, and of a fragment only a route.
 */
export function parsePageAddress(text: string, queryKeys: readonly string[]): PageAddress | undefined {
  if (text.length <= MAX_PAGE_LENGTH && PLAIN_PATH.test(text))
    return { domain: undefined, url: text, isShortened: false };
  if (text.length > MAX_PAGE_LENGTH && !/[?#]/.test(text.slice(0, MAX_PAGE_LENGTH + 1))) return undefined;
  const parsed = text.isWellFormed() ? parseUrl(text) : null;
  if (parsed === null || parsed.hostname === '') return undefined;
  const domain = parsed.hostname === NO_HOST ? undefined : spellDomain(parsed.hostname) || undefined;
  const path = spell(parsed.pathname, LITERAL_IN_PATH) || '/';
  const suffixes = [keptQuery(parsed, queryKeys), keptRoute(parsed, queryKeys)];
  const url = path + suffixes.map(({ kept }) => kept).join('');
  // An event is worth more than the detail of its page.
  if (url.length > Math.max(MAX_PAGE_LENGTH, path.length)) return { domain, url: path, isShortened: true };
  return { domain, url, isShortened: suffixes.some(({ isShortened }) => isShortened) };
}

/** A host name as events have it. Undefined for more than a host name, such as one with a port or a path. */
export function parseDomain(text: string): string | undefined {
  return HOST.test(text) ? spellDomain(domainToASCII(text) || text) : undefined;
}

/** What a page keeps of a query or a fragment. */
interface Suffix {
  readonly kept: string;
  readonly isShortened: boolean;
}

function parseUrl(text: string): URL | null {
  // Joined, not resolved: `//news/a.html` is a path, and `news` is not its host.
  return URL.parse(text.startsWith('/') ? `https://${NO_HOST}${text}` : text);
}

function spellDomain(host: string): string {
  return host.toLowerCase().replace(/(?<!\.)\.+$/, '');
}

/** Pairs are sorted by key. Their values stay bytes, since not every site encodes its text as UTF-8. */
function keptQuery({ search }: URL, queryKeys: readonly string[]): Suffix {
  if (search === '' || queryKeys.length === 0) return { kept: '', isShortened: search !== '' };
  const pairs = search
    .slice(1)
    .split('&')
    .filter((pair) => pair !== '');
  const kept = pairs
    .map((pair) => spell(pair.replaceAll('+', '%20'), LITERAL_IN_QUERY))
    .map((pair) => ({ pair, key: pair.split('=', 1)[0] ?? '' }))
    .filter(({ key }) => queryKeys.includes(key))
    .sort((first, second) => compareCodePoints(first.key, second.key));
  return {
    kept: kept.map(({ pair }, index) => `${index === 0 ? '?' : '&'}${pair}`).join(''),
    isShortened: kept.length < pairs.length,
  };
}

/** A route is a path of its own, with a query of its own. */
function keptRoute({ hash }: URL, queryKeys: readonly string[]): Suffix {
  const mark = ROUTE_MARK.exec(hash)?.[0];
  const route = mark === undefined ? null : parseUrl(`/${hash.slice(mark.length)}`);
  if (route === null) return { kept: '', isShortened: hash !== '' };
  const query = keptQuery(route, queryKeys);
  return {
    kept: `${mark}${spell(route.pathname.slice(1), LITERAL_IN_PATH)}${query.kept}`,
    isShortened: query.isShortened || route.hash !== '',
  };
}

function spell(text: string, literal: RegExp): string {
  return text.replace(PERCENT, (encoded) => {
    if (encoded === '%') return '%25';
    try {
      const decoded = decodeURIComponent(encoded);
      return encoded.length > 3 || literal.test(decoded) ? decoded : encoded.toUpperCase();
    } catch {
      return encoded.toUpperCase();
    }
  });
}
