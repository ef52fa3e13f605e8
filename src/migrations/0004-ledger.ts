import type { Migration } from './steps.js';

export const LEDGER: readonly Migration[] = [];
