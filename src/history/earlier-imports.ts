import type { EntityManager } from 'typeorm';
import { DAY_MS, formatInstant } from '#core';
import { InvalidFileError } from '#tabular';
import { type DayRange, dayOf } from '../events/index.js';
import { type KnownCurrency, currencyNamedBy } from './currency.js';
import { type HistoryImport, activeImports } from './history-rows.js';

export type Period = Pick<HistoryImport, 'firstAt' | 'lastAt'>;

/** What a file is known by. */
export type Fingerprint = Pick<HistoryImport, 'textDigest' | 'eventsDigest' | 'types' | 'firstAt' | 'lastAt'>;

export function describeImport({ id, textDigest }: Pick<HistoryImport, 'id' | 'textDigest'>): string {
  return id === textDigest ? 'an earlier import' : `the import ${id}`;
}

export function overlaps(first: Period, second: Period, marginMs: number = 0): boolean {
  return first.firstAt <= second.lastAt + marginMs && second.firstAt <= first.lastAt + marginMs;
}

export function daysOf({ firstAt, lastAt }: Period, marginMs: number = 0): DayRange {
  return { first: dayOf(firstAt - marginMs), last: dayOf(lastAt + marginMs) };
}

/** The imports that could hold an event under one of the file's ids. */
export function importsNear(earlier: readonly HistoryImport[], period: Period): HistoryImport[] {
  return earlier.filter((other) => overlaps(other, period, DAY_MS));
}

/**
 * Whether the file has been imported. Without ids, that goes for the same events in any order and spelling.
 * The same text that now reads as other events of the same types is refused: one of the two readings is wrong.
 */
export function isRepeat(earlier: readonly HistoryImport[], file: Fingerprint, hasIds: boolean): boolean {
  const sameText = earlier.filter(({ textDigest }) => textDigest === file.textDigest);
  if ((hasIds ? sameText : earlier).some(({ eventsDigest }) => eventsDigest === file.eventsDigest))
    return true;
  const misread = sameText.find(({ types }) => types.some((type) => file.types.includes(type)));
  if (misread === undefined) return false;
  throw InvalidFileError.at(
    0,
    `This file was read with another time zone, date order, decimal mark or mapping in ${describeImport(misread)}.`,
    'revert_earlier',
  );
}

/** Without ids, nothing in a row says whether it is an imported event or a new one that looks the same. */
export function refuseOverlap(earlier: readonly HistoryImport[], file: Period): void {
  const errors = earlier
    .filter((other) => overlaps(other, file))
    .slice(0, 10)
    .map((other) => ({
      line: 0,
      message: `The file has no ids, and its period, ${describePeriod(file)}, overlaps that of ${describeImport(other)}, ${describePeriod(other)}.`,
      remedy: 'choose_overlap',
    }));
  if (errors.length > 0) throw new InvalidFileError(errors);
}

/** Counts prove nothing, and only a person who knows the file can tell whether these events came from it. */
export function requestConfirmation(inferred: HistoryImport): InvalidFileError {
  return InvalidFileError.at(
    0,
    `Nothing was taken out, since live events could be lost. An upgrade could tell the events of ${describeImport(inferred)} only by how many there are. It chose those from ${describePeriod(inferred)}, of the types: ${inferred.types.toSorted().join(', ')}.`,
    'confirm_revert',
  );
}

function describePeriod({ firstAt, lastAt }: Period): string {
  return `${formatInstant(firstAt)} to ${formatInstant(lastAt)}`;
}

/** What the deployment's currency is known by: the setting, or else the imports that stand, so a revert frees it. */
export function knownCurrencies(
  setting: string | undefined,
  imports: readonly HistoryImport[],
): KnownCurrency[] {
  if (setting !== undefined) return [{ mark: setting, where: 'in ENDCAP_CURRENCY' }];
  return imports.flatMap((other) =>
    other.currency === null ? [] : [{ mark: other.currency, where: `in ${describeImport(other)}` }],
  );
}

/** Null until the setting or an imported file names one. */
export async function deploymentCurrency(
  db: EntityManager,
  setting: string | undefined,
): Promise<string | null> {
  return currencyNamedBy(knownCurrencies(setting, await activeImports(db)).map(({ mark }) => mark)) ?? null;
}
