import {
  type Migration,
  addColumn,
  createTable,
  flag,
  integer,
  primary,
  scheduleUpgrade,
  text,
  withDefault,
} from './steps.js';

const HAS_LIST_FILES = `SELECT 1 FROM audience_versions
  UNION ALL SELECT 1 FROM jobs WHERE kind IN ('audience-imports', 'audience-sweeps')`;

export const LIST_CHECKSUMS: readonly Migration[] = [
  addColumn(1798761718001, 'jobs', 'isSent', withDefault(flag, 0)),
  addColumn(1798761718002, 'audience_versions', 'filePrefix', { ...text(16), default: "''" }),
  addColumn(1798761718003, 'audience_versions', 'isRebuilt', withDefault(flag, 0)),
  createTable(1798761718004, 'damaged_list_files', {
    storageKey: primary(text(191)),
    bytes: integer,
    listKey: text(64),
    damagedAt: integer,
  }),
  scheduleUpgrade(1798761719010, 'list-checksums', HAS_LIST_FILES),
];
