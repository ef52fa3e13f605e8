import { type Migration, addColumn, flag, withDefault } from './steps.js';

export const LIST_CHECKSUMS: readonly Migration[] = [
  addColumn(1798761718001, 'jobs', 'isSent', withDefault(flag, 0)),
];
