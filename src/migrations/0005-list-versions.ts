import type { Migration } from './steps.js';

export const LIST_VERSIONS: readonly Migration[] = [];
