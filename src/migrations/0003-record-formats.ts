import type { Migration } from './steps.js';

export const RECORD_FORMATS: readonly Migration[] = [];
