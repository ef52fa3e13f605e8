import { type Migration, createTable, integer, json, nullable, primary, text } from './steps.js';

export const CHANGE_LOG: readonly Migration[] = [
  createTable(
    1798761608001,
    'changes',
    {
      id: primary(text(36)),
      number: integer,
      at: integer,
      actor: text(128),
      action: text(32),
      campaignId: nullable(text(64)),
      segmentId: nullable(text(64)),
      before: nullable(json),
      after: nullable(json),
    },
    {
      changes_by_time: ['at', 'number'],
      changes_by_campaign: ['campaignId', 'at', 'number'],
      changes_by_segment: ['segmentId', 'at', 'number'],
      changes_by_actor: ['actor', 'at', 'number'],
    },
  ),
];
