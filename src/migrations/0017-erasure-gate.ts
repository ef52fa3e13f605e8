import type { Migration } from './steps.js';

export const ERASURE_GATE: readonly Migration[] = [];
