import { type Migration, addColumn, addIndex, flag, integer, nullable, withDefault } from './steps.js';

export const SHARED_QUERIES: readonly Migration[] = [
  addColumn(1798761613001, 'report_queries', 'isShared', withDefault(flag, 0)),
  addColumn(1798761613002, 'report_queries', 'unstarredAt', nullable(integer)),
  addColumn(1798761613003, 'report_queries', 'asOf', nullable(integer)),
  addIndex(1798761613004, 'report_queries', 'report_queries_by_sharing', ['isShared', 'createdAt', 'id']),
];
