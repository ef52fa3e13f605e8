import { Body, Controller, Get, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { DamagedFiles } from '#catalog';
import { Clock, formatInstant, instantTextSchema } from '#core';
import { Sql } from '#sql';
import { Actor, Operation } from '../access/index.js';
import { recordChange } from '../audit/index.js';
import { listsOfDamagedFiles } from '../campaign/index.js';

const MAX_FILES = 500;

const keySchema = z
  .string()
  .max(191)
  .meta({ example: 'events/day=2027-03-01/0b0e8f5c-52a4-4a0e-9d6b-3f1c7a9e2d41.parquet' });
const damagedFileSchema = z
  .object({
    key: keySchema,
    foundAt: instantTextSchema,
    campaignId: z.string().nullable().meta({ description: "Set for a file of a campaign's list." }),
    segmentId: z.string().nullable().meta({ description: "Set for a file of a segment's list." }),
  })
  .meta({ id: 'DamagedFile' });
const damagedFilesSchema = z.object({
  count: z.int().min(0),
  items: z
    .array(damagedFileSchema)
    .meta({ description: `The first ${MAX_FILES}. A key is the file's path below ENDCAP_STORAGE_URL.` }),
});
const abandonSchema = z.strictObject({ keys: z.array(keySchema).min(1).max(MAX_FILES) });
const abandonedSchema = z.object({ abandoned: z.array(keySchema) });

@ApiTags('Events')
@Controller('v1/damaged-files')
export class DamagedFilesController {
  constructor(
    private readonly damaged: DamagedFiles,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  @Get()
  @Operation({
    summary: 'List the stored files that are missing, or do not match their checksum',
    description: 'One that is put back from a backup leaves this list by itself, within a minute.',
    scopes: ['admin'],
    answers: damagedFilesSchema,
  })
  async list(): Promise<z.infer<typeof damagedFilesSchema>> {
    const files = await this.damaged.find();
    const lists = await this.sql.run(listsOfDamagedFiles);
    return {
      count: files.length,
      items: files.slice(0, MAX_FILES).map(({ key, damagedAt }) => ({
        key,
        foundAt: formatInstant(damagedAt ?? 0),
        campaignId: lists.get(key)?.campaignId ?? null,
        segmentId: lists.get(key)?.segmentId ?? null,
      })),
    };
  }

  @Post('abandon')
  @Operation({
    summary: 'Give up damaged files that no backup has, so that what waits for them goes on',
    description:
      'A file of events is lost for good. A file of charges is rebuilt from the events. A list is rebuilt from what the feed reads, and loses its earlier versions. A file that is not damaged, or is whole again, is left alone.',
    scopes: ['admin'],
    body: 'ordinary',
    idempotent: true,
    answers: abandonedSchema,
  })
  async abandon(
    @Body({ schema: abandonSchema }) { keys }: z.infer<typeof abandonSchema>,
    @Actor() actor: string,
  ): Promise<z.infer<typeof abandonedSchema>> {
    const abandoned = await this.damaged.abandon(
      keys,
      (key) => (db) =>
        recordChange(db, { at: this.clock.now(), actor, action: 'file.abandon', before: { key } }),
    );
    return { abandoned };
  }
}
