import { Controller, Get, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { NOT_FOUND } from '#core';
import { Operation, READERS } from '../access/index.js';
import { type ImportAnswer, importSchema } from './import-record.js';
import { ImportService } from './import.service.js';

@ApiTags('Imports')
@Controller('v1/imports')
export class ImportsController {
  constructor(private readonly imports: ImportService) {}

  @Get(':id')
  @Operation({ summary: 'Follow an import', scopes: READERS, answers: importSchema, problems: [NOT_FOUND] })
  get(@Param('id', { schema: z.string() }) id: string): Promise<ImportAnswer> {
    return this.imports.get(id);
  }
}
