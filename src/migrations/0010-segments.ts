import {
  type Migration,
  addColumn,
  changeRows,
  createTable,
  flag,
  integer,
  nullable,
  primary,
  text,
  withDefault,
} from './steps.js';

export const SEGMENTS: readonly Migration[] = [
  createTable(
    1798761609000,
    'segments',
    {
      listKey: primary(text(64)),
      id: text(64),
      name: text(200),
      audienceVersion: integer,
      audienceUsers: integer,
      edition: integer,
      revision: integer,
      createdAt: integer,
      deletedAt: nullable(integer),
    },
    { segments_by_id: ['id'], segments_by_revision: ['revision'] },
  ),
  createTable(1798761609001, 'audience_locks', {
    listKey: primary(text(64)),
    jobId: nullable(text(36)),
    erasing: flag,
  }),
  addColumn(1798761609002, 'campaigns', 'clearedVersion', withDefault(integer, 0)),
  // The sweeps of 0.1.0 left a row for each removed user.
  changeRows(
    1798761609003,
    'sweep_removed_users',
    'UPDATE audience_versions SET swept = 0 WHERE version > 1',
  ),
];
