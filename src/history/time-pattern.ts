import { DateTime, type TokenParser } from 'luxon';
import { CellParseError } from './convention.js';

export interface WrittenTime {
  readonly ms: number;
  /** It has no offset, so `ms` is what a clock in UTC would show. */
  readonly isLocal?: boolean;
}

/** Luxon's tokens for each of strptime's directives. A cell may fit any of them. */
const TOKENS: Readonly<Record<string, readonly string[]>> = {
  Y: ['yyyy'],
  y: ['yy'],
  m: ['M'],
  b: ['MMM', 'MMMM'],
  B: ['MMMM', 'MMM'],
  d: ['d'],
  j: ['o'],
  a: ['EEE', 'EEEE'],
  A: ['EEEE', 'EEE'],
  H: ['H'],
  I: ['h'],
  p: ['a'],
  M: ['m'],
  S: ['s'],
  f: ['u'],
  z: ['ZZZ', 'ZZ', "'Z'"],
  Z: ['ZZZ', 'z'],
};
/** With nothing between two numbers, only their widths say where one ends. */
const FIXED_WIDTHS: Readonly<Record<string, string>> = {
  m: 'MM',
  d: 'dd',
  j: 'ooo',
  H: 'HH',
  I: 'hh',
  M: 'mm',
  S: 'ss',
};
const SHORTHANDS: Readonly<Record<string, string>> = {
  F: '%Y-%m-%d',
  D: '%m/%d/%y',
  T: '%H:%M:%S',
  R: '%H:%M',
  e: '%d',
  h: '%b',
  k: '%H',
  l: '%I',
};
/** The abbreviations that have one meaning. CST, IST and BST, say, each have several. */
const OFFSETS: Readonly<Record<string, string>> = {
  UTC: '+0000',
  GMT: '+0000',
  EST: '-0500',
  EDT: '-0400',
  MST: '-0700',
  MDT: '-0600',
  PST: '-0800',
  PDT: '-0700',
  CET: '+0100',
  CEST: '+0200',
  JST: '+0900',
  KST: '+0900',
};
const ABBREVIATION = new RegExp(`\\b(?:${Object.keys(OFFSETS).join('|')})\\b`);
const NUMERIC_DIRECTIVE = /^%[YymdjHIMSf]$/;
const OPTIONS = { locale: 'en-US', zone: 'utc', setZone: true };

/** What is wrong with a strptime pattern, if anything is. */
export function findPatternFault(pattern: string): string | undefined {
  if (pattern === '%s') return undefined;
  const directives = partsOf(pattern).flatMap((part) => (isDirective(part) ? [part.slice(1)] : []));
  const count = (letters: string): number => directives.filter((name) => letters.includes(name)).length;
  const unknown = directives.find((name) => TOKENS[name] === undefined);
  if (unknown !== undefined)
    return `has %${unknown}, which is not one of %${[...Object.keys(TOKENS), ...Object.keys(SHORTHANDS)].join(' %')}`;
  if (['Yy', 'mbB', 'dj', 'aA', 'HI', 'M', 'S', 'f', 'p', 'zZ'].some((letters) => count(letters) > 1))
    return 'has a part of the time twice (%m is the month, and %M the minute)';
  if (count('Yy') === 0 || (count('j') === 0 && count('mbBd') < 2))
    return 'must be a strptime pattern with a year, a month and a day, such as %d.%m.%Y %H:%M';
  return count('I') === count('p') ? undefined : 'must have both %I and %p, or neither';
}

/** Reads times by a strptime pattern. Luxon does it, since it refuses a 13th month where others roll it over. */
export class TimePattern {
  private readonly parsers: readonly TokenParser[];
  private readonly hasZoneName: boolean;
  private readonly isLocal: boolean;

  constructor(private readonly pattern: string) {
    const parts = partsOf(pattern);
    this.hasZoneName = parts.includes('%Z');
    this.isLocal = !this.hasZoneName && !parts.includes('%z');
    this.parsers = parts
      .map((part, index) => tokensOf(part, [parts[index - 1], parts[index + 1]]))
      .reduce((formats, tokens) => formats.flatMap((format) => tokens.map((token) => format + token)), [''])
      .map((format) => DateTime.buildFormatParser(format, OPTIONS));
  }

  read(cell: string): WrittenTime {
    const spaced = normalize(cell);
    const text = this.hasZoneName ? spaced.replace(ABBREVIATION, (name) => OFFSETS[name] ?? name) : spaced;
    for (const parser of this.parsers) {
      const time = DateTime.fromFormatParser(text, parser, OPTIONS);
      if (time.invalidReason === 'unparsable') continue;
      if (
        time.invalidReason === 'unsupported zone' ||
        (time.zone?.type === 'iana' && !time.zone.name.includes('/'))
      ) {
        throw new CellParseError(
          'names a zone that is unknown or has several meanings. Write the name in the pattern in place of %Z, and give the zone as the time zone',
        );
      }
      if (!time.isValid) throw new CellParseError(`is not a time of the calendar, read as ${this.pattern}`);
      return { ms: time.toMillis(), isLocal: this.isLocal };
    }
    throw new CellParseError(`does not fit the pattern ${this.pattern}`);
  }
}

function normalize(text: string): string {
  return text.normalize('NFKC').trim().replace(/\s+/g, ' ');
}

/** Directives, and the text between them. Flags for padding mean nothing to a reader. */
function partsOf(pattern: string): string[] {
  const expanded = normalize(pattern).replace(
    /%[-_0:]?(.)/g,
    (_match, name: string) => SHORTHANDS[name] ?? `%${name}`,
  );
  return expanded.match(/%[^%]|(?:[^%]|%%|%$)+/g) ?? [];
}

function isDirective(part: string): boolean {
  return /^%[^%]$/.test(part);
}

function tokensOf(part: string, neighbours: readonly (string | undefined)[]): readonly string[] {
  if (!isDirective(part))
    return [part.replaceAll('%%', '%').replace(/[^']+|'/g, (text) => (text === "'" ? "''" : `'${text}'`))];
  const fixed = FIXED_WIDTHS[part.slice(1)];
  const isPacked = neighbours.some((neighbour = '') => NUMERIC_DIRECTIVE.test(neighbour));
  return isPacked && fixed !== undefined ? [fixed] : (TOKENS[part.slice(1)] ?? []);
}
