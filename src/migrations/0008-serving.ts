import { type Migration, addColumn, integer, json, nullable, withDefault } from './steps.js';

export const SERVING: readonly Migration[] = [
  addColumn(1798761606001, 'campaigns', 'placements', nullable(json)),
  addColumn(1798761606002, 'campaigns', 'weight', withDefault(integer, 1)),
  addColumn(1798761606003, 'campaigns', 'hours', nullable(json)),
  addColumn(1798761606004, 'campaigns', 'segments', nullable(json)),
  addColumn(1798761606005, 'campaigns', 'frequencyCap', nullable(json)),
  addColumn(1798761606006, 'campaigns', 'price', nullable(json)),
];
