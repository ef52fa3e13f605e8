import { fieldFaults, isWithin } from '../api/api-error';
import { sentence } from './format';

/** What a screen calls the API's fields, by path. A name also covers the parts of its field. */
export type FieldNames = Readonly<Record<string, string>>;

const CAMEL_CASE = /\b[a-z]+(?:[A-Z][a-z]+)+\b/g;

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
  return message.replace(CAMEL_CASE, (field) => names[field]?.toLowerCase() ?? field);
}

/** A sentence for each thing that is wrong. */
export function describeFailure(error: Error, names: FieldNames = {}): string[] {
  const faults = fieldFaults(error).map(({ path, message }) =>
    sentence(`${nameOf(path, names)} ${inUsersWords(message, names)}`),
  );
  return faults.length > 0 ? [...new Set(faults)] : [error.message];
}
