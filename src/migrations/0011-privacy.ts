import { type Migration, createTable, integer, nullable, primary, text } from './steps.js';

export const PRIVACY: readonly Migration[] = [
  createTable(
    1798761610001,
    'erasures',
    {
      id: primary(text(36)),
      userId: nullable(text(128)),
      userHash: nullable(text(32)),
      passId: nullable(text(36)),
      createdAt: integer,
      startedAt: nullable(integer),
      finishedAt: nullable(integer),
    },
    { erasures_by_pass: ['passId'], erasures_by_user: ['userHash'], erasures_by_start: ['startedAt'] },
  ),
  createTable(
    1798761610002,
    'user_exports',
    { id: primary(text(36)), userId: text(128), createdAt: integer },
    { user_exports_by_user: { unique: ['userId'] } },
  ),
];
