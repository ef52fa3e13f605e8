import { z } from 'zod';
import { boundedList, flagSchema, formatInstant, instantTextSchema, labelSchema } from '#core';
import { pageQuery } from '#http';
import type { JobStatus } from '#jobs';
import { ENGINE_NAMES, PANEL_NAMES, dataVersionFields } from '../analytics/index.js';
import { type DeferredQuery, KEPT_MS } from './query-row.js';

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
    isFavorite: z.boolean().optional(),
    ...dataVersionFields,
    endpoints: boundedList(z.strictObject({ path: pathSchema, params: paramsSchema }), { min: 1, max: 20 }),
  })
  .refine(({ version, asOf }) => (version === undefined) === (asOf === undefined), {
    path: ['asOf'],
    error: 'must be given together with version, both from GET /v1/analytics/version',
  })
  .meta({
    example: { name: 'This year', endpoints: [{ path: '/summary', params: { period: { name: 'year' } } }] },
  });
export type NewQuery = z.infer<typeof newQuerySchema>;

export const queryChangesSchema = z
  .strictObject({ isFavorite: z.boolean(), name: nameSchema, shared: z.boolean() })
  .partial()
  .meta({ example: { name: 'For the board', isFavorite: true, shared: true } });
export type QueryChanges = z.infer<typeof queryChangesSchema>;

export const listingQuerySchema = z.strictObject({
  favorite: flagSchema.optional(),
  status: statusSchema.optional(),
  shared: flagSchema.optional().meta({
    description:
      '`true` lists those that you and your colleagues share, and `false` your own that are not shared.',
  }),
  // A user's own queries are in the order of their lane, and shared ones in that of time and id.
  ...pageQuery(z.union([z.int(), z.tuple([z.int(), z.uuid()])])),
});
export type ListingQuery = z.infer<typeof listingQuerySchema>;

export const openQuerySchema = z.strictObject({
  results: flagSchema.optional().meta({ description: '`false` leaves them out, for a cheap poll.' }),
});
export type OpenQuery = z.infer<typeof openQuerySchema>;

export const querySchema = z
  .object({
    queryId: z.uuid(),
    name: z.string().nullable(),
    user: z.string().meta({ description: 'Who submitted it, and alone may change it.' }),
    status: statusSchema,
    isFavorite: z.boolean(),
    shared: z.boolean().meta({
      description:
        'Every `report` key of the same advertiser, or else of the shop, may read, download and rerun it.',
    }),
    progress: z.number().min(0).max(1),
    error: z.string().nullable().meta({ example: null }),
    createdAt: instantTextSchema,
    asOf: instantTextSchema.nullable().meta({
      description: 'The moment of its data. Null until it starts, or if that was not recorded.',
    }),
    finishedAt: instantTextSchema.nullable(),
    expiresAt: instantTextSchema.nullable().meta({ description: 'Null for a favourite.' }),
    endpoints: z.array(
      z.object({
        path: pathSchema,
        params: paramsSchema,
        timeZone: z.string().meta({ description: 'Where its days begin and end.', example: 'Asia/Tokyo' }),
        engine: z.enum(ENGINE_NAMES).nullable().meta({ description: 'Null until the panel has finished.' }),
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
    user: row.user,
    status: STATUSES[job.status],
    isFavorite: row.isFavorite,
    shared: row.isShared,
    progress: job.progress,
    // The error of an attempt that will be made again is not the query's.
    error: job.status === 'failed' ? job.error : null,
    createdAt: formatInstant(job.createdAt),
    asOf: row.asOf === null ? null : formatInstant(row.asOf),
    finishedAt: job.finishedAt === null ? null : formatInstant(job.finishedAt),
    expiresAt: row.isFavorite ? null : formatInstant((row.unstarredAt ?? row.createdAt) + KEPT_MS),
    endpoints: job.input.endpoints.map(({ panel, params, span }, index) => ({
      path: `/${panel}`,
      params,
      timeZone: span.timeZone,
      engine: job.state.results?.[index]?.engine ?? null,
    })),
  };
}
