export const URL_RULE =
  'must be a path such as /a.html, or a full URL such as https://www.example.com/a.html';

export interface PageAddress {
  readonly domain: string | undefined;
  readonly url: string;
}

const PLAIN_PATH = /^(\/[\w~-]+(\.\w+)?)+\/?$/;
const ENCODED_NON_ASCII = /(?:%[89a-f][\da-f])+/gi;
const ENCODED_BYTE = /%[\da-f]{2}/gi;
/** What means the same in a path whether or not it is encoded. */
const UNRESERVED = /[\w~.!'()*-]/;
const NO_HOST = 'path.invalid';

/** Splits a URL into its domain and path. A page has one spelling, whether or not its sender percent-encoded it. */
export function parsePageAddress(text: string): PageAddress | undefined {
  if (PLAIN_PATH.test(text)) return { domain: undefined, url: text };
  // Joined, not resolved: `//news/a.html` is a path, and `news` is not its host.
  const parsed = text.isWellFormed()
    ? URL.parse(text.startsWith('/') ? `https://${NO_HOST}${text}` : text)
    : null;
  if (parsed === null || parsed.hostname === '') return undefined;
  const domain = parsed.hostname === NO_HOST ? undefined : parsed.hostname.toLowerCase();
  return {
    domain,
    url: parsed.pathname.replace(ENCODED_NON_ASCII, decodeIfText).replace(ENCODED_BYTE, normalizeByte) || '/',
  };
}

function decodeIfText(encoded: string): string {
  try {
    return decodeURIComponent(encoded);
  } catch {
    return encoded;
  }
}

function normalizeByte(encoded: string): string {
  const character = String.fromCharCode(Number.parseInt(encoded.slice(1), 16));
  return UNRESERVED.test(character) ? character : encoded.toUpperCase();
}
