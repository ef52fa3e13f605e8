import { Param } from '@nestjs/common';
import { z } from 'zod';
import { formatInstant, instantTextSchema, labelSchema, slugParamSchema, slugSchema } from '#core';
import { pageQuery } from '#http';
import { type Segment, isOptOut } from './segment-row.js';

const META = { example: 'gold' };
const nameSchema = labelSchema(200);
const optOutSchema = z.boolean().meta({
  description: 'Its users are excluded from every campaign, and an erasure leaves them in it.',
  example: false,
});

/** The `:id` of a route, where it names a segment. */
export function SegmentId(): ParameterDecorator {
  return Param('id', { schema: slugParamSchema.meta(META) });
}

export const newSegmentSchema = z
  .strictObject({ id: slugSchema.meta(META), name: nameSchema, optOut: optOutSchema.exactOptional() })
  .meta({ example: { id: 'gold', name: 'Gold members' } });
export type NewSegment = z.infer<typeof newSegmentSchema>;

export const segmentChangesSchema = z
  .strictObject({ name: nameSchema.exactOptional(), optOut: optOutSchema.exactOptional() })
  .meta({ example: { name: 'Gold and platinum members' } });
export type SegmentChanges = z.infer<typeof segmentChangesSchema>;

export const segmentListSchema = z.strictObject(pageQuery(z.string()));
export type SegmentListQuery = z.infer<typeof segmentListSchema>;

export const segmentSchema = z
  .object({
    id: z.string().meta(META),
    name: z.string().meta({ example: 'Gold members' }),
    optOut: optOutSchema,
    version: z.int().min(0).meta({ description: 'Of its list; 0 before the first import.' }),
    users: z.int().min(0),
    createdAt: instantTextSchema,
  })
  .meta({ id: 'Segment' });
export type SegmentAnswer = z.infer<typeof segmentSchema>;

export function presentSegment(segment: Segment): SegmentAnswer {
  const { id, name, audienceVersion: version, audienceUsers: users, createdAt } = segment;
  return { id, name, optOut: isOptOut(segment), version, users, createdAt: formatInstant(createdAt) };
}
