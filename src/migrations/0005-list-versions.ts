import { type Migration, addColumn, integer, nullable } from './steps.js';

/** A version stored by 0.1.0 has no snapshot, and is read from the changes that lead up to it. */
export const LIST_VERSIONS: readonly Migration[] = [
  addColumn(1798761603000, 'audience_versions', 'snapshotBase', nullable(integer)),
  addColumn(1798761603001, 'audience_versions', 'snapshotBytes', nullable(integer)),
];
