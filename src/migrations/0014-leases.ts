import type { Migration } from './steps.js';

export const LEASES: readonly Migration[] = [];
