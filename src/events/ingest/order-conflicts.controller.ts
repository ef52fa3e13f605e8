import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import {
  LAST_TIME_KEY,
  formatInstant,
  formatMoney,
  instantTextSchema,
  moneyTextSchema,
  timeKeySchema,
  timeOfKey,
} from '#core';
import { type Page, pageQuery, pageSchema, toPage } from '#http';
import { Operation, READERS } from '../../access/index.js';
import { type OrderConflictRow, OrderConflicts } from './order-conflicts.js';

const conflictSchema = z
  .object({
    id: z
      .string()
      .meta({ description: 'With `{user}` in place of any user or session in it.', example: '1042' }),
    type: z.string().meta({ example: 'conversion' }),
    at: instantTextSchema.meta({ description: 'The time of the event that was dropped.' }),
    kept: moneyTextSchema.meta({ description: 'The value that counts.' }),
    dropped: moneyTextSchema,
  })
  .meta({ id: 'OrderConflict' });
type OrderConflict = z.infer<typeof conflictSchema>;

const listSchema = z.strictObject(pageQuery(timeKeySchema));
type ListQuery = z.infer<typeof listSchema>;

@ApiTags('Events')
@Controller('v1/events/conflicts')
export class OrderConflictsController {
  constructor(private readonly conflicts: OrderConflicts) {}

  @Get()
  @Operation({
    summary: 'The orders of the last 35 days that were dropped as repeats although their values differed',
    description: 'Newest first.',
    scopes: READERS,
    answers: pageSchema(conflictSchema),
  })
  async list(@Query({ schema: listSchema }) { limit, cursor }: ListQuery): Promise<Page<OrderConflict>> {
    const rows = await this.conflicts.list(limit + 1, cursor ?? LAST_TIME_KEY);
    return toPage(rows, limit, ({ position }) => position, presentConflict);
  }
}

function presentConflict({ position, orderId, type, kept, dropped }: OrderConflictRow): OrderConflict {
  const at = formatInstant(timeOfKey(position));
  return { id: orderId, type, at, kept: formatMoney(kept), dropped: formatMoney(dropped) };
}
