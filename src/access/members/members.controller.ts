import { Body, Controller, Delete, Get, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { ALREADY_EXISTS, NOT_FOUND } from '#core';
import { IdParam, type Page, pageSchema } from '#http';
import { Actor } from '../caller.js';
import { Operation } from '../scopes.js';
import {
  EXAMPLE_EMAIL,
  type Member,
  type MemberListQuery,
  type NewMember,
  memberListSchema,
  memberSchema,
  newMemberSchema,
} from './member-schemas.js';
import { MemberService } from './member.service.js';

@ApiTags('Members')
@Controller('v1/members')
export class MembersController {
  constructor(private readonly members: MemberService) {}

  @Post()
  @Operation({
    summary: 'Let a person sign in to the console',
    description: 'The OpenID Connect provider must have verified the address.',
    scopes: ['admin'],
    body: 'ordinary',
    statuses: [201],
    answers: memberSchema,
    problems: [ALREADY_EXISTS],
  })
  create(@Actor() actor: string, @Body({ schema: newMemberSchema }) request: NewMember): Promise<Member> {
    return this.members.add(actor, request);
  }

  @Get()
  @Operation({ summary: 'List members, by address', scopes: ['admin'], answers: pageSchema(memberSchema) })
  list(@Query({ schema: memberListSchema }) query: MemberListQuery): Promise<Page<Member>> {
    return this.members.list(query);
  }

  @Delete(':id')
  @Operation({
    summary: 'Remove a member',
    description: 'Their sessions end within a second or two.',
    scopes: ['admin'],
    problems: [NOT_FOUND],
  })
  remove(@Actor() actor: string, @IdParam('id', EXAMPLE_EMAIL) id: string): Promise<void> {
    return this.members.remove(actor, id);
  }
}
