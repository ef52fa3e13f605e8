import { hash } from 'node:crypto';

/** A version 8 UUID that follows from a name, so that two requests cannot start the same work twice. */
export function uuidFor(name: string): string {
  const hex = hash('sha256', name);
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}
