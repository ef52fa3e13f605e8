export const ID_RULE = 'must be 1 to 128 characters, with no control characters and no space at either end';

// A lone surrogate has no UTF-8 form: two different ids would be stored as the same one.
const ID = /^(?!\s)[^\p{Cc}\p{Cs}]{1,128}(?<!\s)$/u;

/** Whether the text is a valid id of a user, session, spend or event. */
export function isId(text: string): boolean {
  return ID.test(text);
}

export const DOT_SEGMENT_RULE = 'must not be "." or "..", which a URL cannot hold';

/** A URL drops such a segment of its path, however it is escaped. Ids like this may be stored, but no new one is. */
export function isDotSegment(id: string): boolean {
  return id === '.' || id === '..';
}

/** Words that could be someone's name are here only as programs spell them. */
const NO_VALUE_WORDS = new Set(['NaN', 'nan', 'NAN', 'NaT', 'None', 'none', 'NONE', 'nil', 'NA', '\\N']);
const NO_VALUE =
  /^(?:undefined|null|n\/a|\[object \w+\]|[(<[](?:null|nil|na|none|blank|empty|not set)[)>\]])$/i;

/** Whether the text is what a program writes where it has no value, such as `undefined`, `NULL` or `[object Object]`. */
export function isNoValue(text: string): boolean {
  return NO_VALUE_WORDS.has(text) || NO_VALUE.test(text);
}

/** Orders text as SQL, DynamoDB and DuckDB do. `<` orders by UTF-16 unit, which misplaces emoji. */
export function compareCodePoints(first: string, second: string): number {
  const shared = Math.min(first.length, second.length);
  for (let index = 0; index < shared; index++) {
    const difference = (first.codePointAt(index) ?? 0) - (second.codePointAt(index) ?? 0);
    if (difference !== 0) return difference;
  }
  return first.length - second.length;
}

/** Without case, width and accents. The marks of other scripts, such as Japanese voicing, tell words apart, and stay. */
export function foldForSearch(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC');
}
