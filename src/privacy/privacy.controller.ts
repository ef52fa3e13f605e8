import { Controller, Delete, Get, Headers, Param, Query, Res, StreamableFile } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { DAMAGED_FILE } from '#catalog';
import { NOT_FOUND, flagSchema } from '#core';
import { IDEMPOTENCY_KEY, IdParam, IdempotencyHeader, KEY_REUSED, submitterOf } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { type Caller, CurrentCaller, Operation } from '../access/index.js';
import { type ErasureAnswer, ErasureService, erasureSchema } from './erasure/erasure.service.js';
import { ExportService } from './export/export.service.js';

const itemsSchema = z.array(z.unknown().meta({ type: 'object', additionalProperties: true }));
const exportSchema = z
  .object({
    lists: itemsSchema,
    claims: itemsSchema,
    events: itemsSchema,
    status: z.literal('running').meta({ description: 'Alone, with 202.' }),
  })
  .partial()
  .meta({ id: 'UserExport' });

const erasureQuerySchema = z.strictObject({
  keepOptOuts: flagSchema.prefault('true').meta({
    description: 'With `false`, the user also leaves the opt-out segments, and may see campaigns again.',
  }),
});
type ErasureQuery = z.infer<typeof erasureQuerySchema>;

@ApiTags('Privacy')
@Controller('v1')
export class PrivacyController {
  constructor(
    private readonly erasures: ErasureService,
    private readonly exports: ExportService,
  ) {}

  @Get('users/:userId/export')
  @Operation({
    summary: 'All that is held on a user',
    description: 'Where that takes over 10 s it answers 202, and the same request later gives it.',
    scopes: ['privacy'],
    statuses: [200, 202],
    answers: exportSchema,
    problems: [TOO_MANY_WAITING, DAMAGED_FILE],
  })
  async export(
    @IdParam('userId') userId: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<StreamableFile | { status: 'running' }> {
    const content = await this.exports.fetch(userId);
    if (content !== undefined)
      return new StreamableFile(content, { type: 'application/json; charset=utf-8' });
    reply.status(202).header('retry-after', '5');
    return { status: 'running' };
  }

  @Delete('users/:userId')
  @IdempotencyHeader
  @Operation({
    summary: 'Erase a user',
    description: 'Their events stay, without the user and session ids. It cannot be undone.',
    scopes: ['privacy'],
    statuses: [202],
    answers: erasureSchema,
    problems: [KEY_REUSED],
  })
  erase(
    @CurrentCaller() caller: Caller,
    @Headers(IDEMPOTENCY_KEY) key: string | undefined,
    @IdParam('userId', 'u2') userId: string,
    @Query({ schema: erasureQuerySchema }) { keepOptOuts }: ErasureQuery,
  ): Promise<ErasureAnswer> {
    return this.erasures.request(submitterOf(caller, key), userId, keepOptOuts);
  }

  @Get('erasures/:id')
  @Operation({
    summary: 'Follow an erasure',
    scopes: ['privacy'],
    answers: erasureSchema,
    problems: [NOT_FOUND],
  })
  follow(@Param('id', { schema: z.string() }) id: string): Promise<ErasureAnswer> {
    return this.erasures.get(id);
  }
}
