import { z } from 'zod';
import { addressableIdSchema, formatInstant, instantTextSchema, labelSchema } from '#core';
import { IdParam, pageQuery } from '#http';
import type { Advertiser } from './advertiser-row.js';

const nameSchema = labelSchema(200);

/** The `:id` of a route, where it names an advertiser. */
export function AdvertiserId(): ParameterDecorator {
  return IdParam('id', 'acme');
}

export const newAdvertiserSchema = z
  .strictObject({ id: addressableIdSchema, name: nameSchema })
  .meta({ example: { id: 'acme', name: 'Acme Coffee' } });
export type NewAdvertiser = z.infer<typeof newAdvertiserSchema>;

export const advertiserChangesSchema = z
  .strictObject({ name: nameSchema.exactOptional() })
  .meta({ example: { name: 'Acme Coffee Roasters' } });
export type AdvertiserChanges = z.infer<typeof advertiserChangesSchema>;

export const advertiserListSchema = z.strictObject(pageQuery(z.string()));
export type AdvertiserListQuery = z.infer<typeof advertiserListSchema>;

export const advertiserSchema = z
  .object({
    id: z.string().meta({ example: 'acme' }),
    name: z.string().meta({ example: 'Acme Coffee' }),
    createdAt: instantTextSchema,
  })
  .meta({ id: 'Advertiser' });
export type AdvertiserAnswer = z.infer<typeof advertiserSchema>;

export function presentAdvertiser({ id, name, createdAt }: Advertiser): AdvertiserAnswer {
  return { id, name, createdAt: formatInstant(createdAt) };
}
