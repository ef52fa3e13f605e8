import { fieldFaults, isWithin } from '../api/api-error';
import { sentence } from './format';

/** What a screen calls the API's fields, by path. A name also covers the parts of its field. */
export type FieldNames = Readonly<Record<string, string>>;

const CAMEL_CASE = /\b[a-z]+(?:[A-Z][a-z]+)+\b/g;

/** Advice that speaks of a request's JSON, and what it comes to on a form. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/(?:send "pacing":|send|pacing) "asap"/, 'set the pacing to “As fast as it comes”'],
  [/, which is no segment\. .*/, ', which has been deleted. Untick it.'],
  [/^even (?=needs|cannot)/, '“Spread evenly” '],
  [/; for no end, .*/, ''],
  [/send price: null/, 'leave it empty'],
  [/must differ from "from"; .*/, 'must differ from the time it opens'],
  [/(?<=letters, digits or any of _ - \. : \/)$/, ', without spaces'],
  [/, which is the time of creation unless it is given/, ''],
  [/send it as a string/, 'put it in quotes'],
];

function spellOut(field: string): string {
  return field
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/\b(?:id|url)\b/, (word) => word.toUpperCase());
}

function nameOf(path: string, names: FieldNames): string {
  const [known] = Object.keys(names)
    .filter((field) => isWithin(path, field))
    .toSorted((first, second) => second.length - first.length);
  return names[known ?? ''] ?? spellOut(path.split('.').findLast((part) => !/^\d+$/.test(part)) ?? '');
}

/** An objection of the service's, with the other fields that it mentions under the screen's names. */
export function inUsersWords(message: string, names: FieldNames = {}): string {
  return ADVICE.reduce((text, [advice, plain]) => text.replace(advice, plain), message).replace(
    CAMEL_CASE,
    (field) => names[field]?.toLowerCase() ?? field,
  );
}

/** A sentence for each thing that is wrong. */
export function describeFailure(error: Error, names: FieldNames = {}): string[] {
  const faults = fieldFaults(error).map(({ path, message }) =>
    sentence(`${nameOf(path, names)} ${inUsersWords(message, names)}`),
  );
  return faults.length > 0 ? [...new Set(faults)] : [error.message];
}
