import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { ALREADY_EXISTS, NOT_FOUND } from '#core';
import { type Page, pageSchema } from '#http';
import { Actor, type Caller, CurrentCaller } from '../caller.js';
import { KeySnapshot } from './key-snapshot.js';
import {
  type CallerAnswer,
  type IssuedKey,
  type Key,
  type KeyListQuery,
  type NewKey,
  callerSchema,
  issuedKeySchema,
  keyListSchema,
  keySchema,
  newKeySchema,
  presentCaller,
} from './key-schemas.js';
import { KeyStore } from './key-store.js';
import { Operation, SCOPES } from '../scopes.js';

@ApiTags('Keys')
@Controller('v1/keys')
export class KeysController {
  constructor(
    private readonly keys: KeyStore,
    private readonly snapshot: KeySnapshot,
  ) {}

  @Post()
  @Operation({
    summary: 'Issue a key',
    scopes: ['admin'],
    body: 'ordinary',
    statuses: [201],
    answers: issuedKeySchema,
    problems: [ALREADY_EXISTS],
  })
  async create(@Actor() actor: string, @Body({ schema: newKeySchema }) request: NewKey): Promise<IssuedKey> {
    const issued = await this.keys.issue(actor, request);
    await this.snapshot.refresh();
    return issued;
  }

  @Get()
  @Operation({ summary: 'List the keys in force', scopes: ['admin'], answers: pageSchema(keySchema) })
  list(@Query({ schema: keyListSchema }) query: KeyListQuery): Promise<Page<Key>> {
    return this.keys.list(query);
  }

  @Get('current')
  @Operation({
    summary: "The user and scopes of this request's key",
    scopes: SCOPES,
    forAdvertisers: 'open',
    answers: callerSchema,
  })
  current(@CurrentCaller() caller: Caller): CallerAnswer {
    return presentCaller(caller);
  }

  @Delete(':id')
  @Operation({ summary: 'Revoke a key', scopes: ['admin'], problems: [NOT_FOUND] })
  async revoke(@Actor() actor: string, @Param('id', { schema: z.string() }) id: string): Promise<void> {
    await this.keys.revoke(actor, id);
    await this.snapshot.refresh();
  }
}
