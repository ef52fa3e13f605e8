import { z } from 'zod';
import { boundedList, flagSchema, formatInstant, instantTextSchema, labelSchema } from '#core';
import { pageQuery } from '#http';
import type { JobStatus } from '#jobs';
import { PANEL_NAMES } from '../analytics/index.js';
import type { DeferredQuery } from './query-row.js';

const statusSchema = z.enum(['new', 'in_queue', 'processing', 'processed', 'failed', 'cancelled']);
type QueryStatus = z.infer<typeof statusSchema>;

const STATUSES: Record<JobStatus, QueryStatus> = {
  waiting: 'new',
  queued: 'in_queue',
  running: 'processing',
  done: 'processed',
  failed: 'failed',
  cancelled: 'cancelled',
};

export function toJobStatus(status: QueryStatus): JobStatus | undefined {
  return (Object.entries(STATUSES) as [JobStatus, QueryStatus][]).find(([, named]) => named === status)?.[0];
}

const nameSchema = labelSchema(200).nullable();
const pathSchema = z.enum(PANEL_NAMES.map((panel) => `/${panel}` as const));
const paramsSchema = z.unknown().meta({
  type: 'object',
  additionalProperties: true,
  description: 'The body of `POST /v1/analytics/{panel}`.',
});

export const newQuerySchema = z
  .strictObject({
    name: nameSchema.optional(),
    endpoints: boundedList(z.strictObject({ path: pathSchema, params: paramsSchema }), { min: 1, max: 20 }),
  })
  .meta({
    example: { name: 'This year', endpoints: [{ path: '/summary', params: { period: { name: 'year' } } }] },
  });
export type NewQuery = z.infer<typeof newQuerySchema>;

export const queryChangesSchema = z.strictObject({ isFavorite: z.boolean(), name: nameSchema }).partial();
export type QueryChanges = z.infer<typeof queryChangesSchema>;

export const historyQuerySchema = z.strictObject({
  favorite: flagSchema.optional(),
  status: statusSchema.optional(),
  ...pageQuery(z.int()),
});
export type HistoryQuery = z.infer<typeof historyQuerySchema>;

export const querySchema = z
  .object({
    queryId: z.uuid(),
    name: z.string().nullable(),
    status: statusSchema,
    isFavorite: z.boolean(),
    progress: z.number().min(0).max(1),
    error: z.string().nullable().meta({ example: null }),
    createdAt: instantTextSchema,
    finishedAt: instantTextSchema.nullable(),
    endpoints: z.array(
      z.object({
        path: pathSchema,
        params: paramsSchema,
        result: z.unknown().optional().meta({
          type: 'object',
          additionalProperties: true,
          nullable: true,
          description: 'Null until the panel has finished. History leaves it out.',
        }),
      }),
    ),
  })
  .meta({ id: 'Query' });
export type QueryAnswer = z.infer<typeof querySchema>;

/** Without its results. */
export function presentQuery({ row, job }: DeferredQuery): QueryAnswer {
  return {
    queryId: row.id,
    name: row.name,
    status: STATUSES[job.status],
    isFavorite: row.isFavorite,
    progress: job.progress,
    // The error of an attempt that will be made again is not the query's.
    error: job.status === 'failed' ? job.error : null,
    createdAt: formatInstant(job.createdAt),
    finishedAt: job.finishedAt === null ? null : formatInstant(job.finishedAt),
    endpoints: job.input.endpoints.map(({ panel, params }) => ({ path: `/${panel}`, params })),
  };
}
