import type { Migration } from './steps.js';

export const FILE_CATALOGS: readonly Migration[] = [];
