import type { Migration } from './steps.js';

export const UPGRADE_JOBS: readonly Migration[] = [];
