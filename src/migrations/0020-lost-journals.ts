import { type Migration, addColumn, addIndex, flag, integer, nullable, withDefault } from './steps.js';

/** The journals of earlier releases get no `lockMs`, so workers never write them off. */
export const LOST_JOURNALS: readonly Migration[] = [
  addColumn(1798761720001, 'journals', 'lockMs', nullable(integer)),
  addColumn(1798761720002, 'journals', 'isLost', withDefault(flag, 0)),
  addColumn(1798761720003, 'journals', 'fencedIn', nullable(integer)),
  addIndex(1798761720004, 'ledger_writers', 'ledger_writers_by_writer', ['writer']),
];
