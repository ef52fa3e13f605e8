import { type Migration, addColumn, integer, withDefault } from './steps.js';

export const RECORD_FORMATS: readonly Migration[] = [
  addColumn(1798761600101, 'jobs', 'formatVersion', withDefault(integer, 1)),
];
