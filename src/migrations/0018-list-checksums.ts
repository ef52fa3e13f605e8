import { type Migration, addColumn, flag, scheduleUpgrade, text, withDefault } from './steps.js';

const HAS_LIST_FILES = `SELECT 1 FROM audience_versions
  UNION ALL SELECT 1 FROM jobs WHERE kind IN ('audience-imports', 'audience-sweeps')`;

export const LIST_CHECKSUMS: readonly Migration[] = [
  addColumn(1798761718001, 'jobs', 'isSent', withDefault(flag, 0)),
  addColumn(1798761718002, 'audience_versions', 'filePrefix', { ...text(16), default: "''" }),
  scheduleUpgrade(1798761719010, 'list-checksums', HAS_LIST_FILES),
];
