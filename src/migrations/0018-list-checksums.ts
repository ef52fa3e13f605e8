import type { Migration } from './steps.js';

export const LIST_CHECKSUMS: readonly Migration[] = [];
