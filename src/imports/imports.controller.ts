import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { NOT_FOUND } from '#core';
import { TOO_MANY_WAITING } from '#jobs';
import { Actor, Operation, READERS } from '../access/index.js';
import { type ImportAnswer, importSchema } from './import-record.js';
import { ImportService } from './import.service.js';
import { NOT_REVERTIBLE } from './reverts.js';
import { type RevertQuery, revertQuerySchema } from './upload-options.js';

@ApiTags('Imports')
@Controller('v1/imports')
export class ImportsController {
  constructor(private readonly imports: ImportService) {}

  @Get(':id')
  @Operation({ summary: 'Follow an import', scopes: READERS, answers: importSchema, problems: [NOT_FOUND] })
  get(@Param('id', { schema: z.string() }) id: string): Promise<ImportAnswer> {
    return this.imports.get(id);
  }

  @Post(':id/revert')
  @Operation({
    summary: 'Undo an import',
    description:
      "A history's events are taken out, and a list gets a new version equal to the one before the import. A repeated request gets the same revert, unless that has failed.",
    scopes: ['manage'],
    statuses: [202],
    idempotent: true,
    answers: importSchema,
    problems: [NOT_FOUND, NOT_REVERTIBLE, TOO_MANY_WAITING],
  })
  revert(
    @Actor() actor: string,
    @Param('id', { schema: z.string() }) id: string,
    @Query({ schema: revertQuerySchema }) query: RevertQuery,
  ): Promise<ImportAnswer> {
    return this.imports.revert(actor, id, query);
  }
}
