import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** This file is compiled to `dist/libs/runtime`. */
const PACKAGE_ROOT = resolve(import.meta.dirname, '../../..');

export function packagePath(...segments: string[]): string {
  return join(PACKAGE_ROOT, ...segments);
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string }).version;
}
