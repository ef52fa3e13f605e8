import { type Migration, addColumn, flag, withDefault } from './steps.js';

export const GIVEN_UP_FILES: readonly Migration[] = [
  addColumn(1798761721001, 'ledger_files', 'isGivenUp', withDefault(flag, 0)),
  addColumn(1798761721002, 'history_imports', 'mayLackEvents', withDefault(flag, 0)),
];
