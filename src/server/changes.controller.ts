import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Page, pageSchema } from '#http';
import { type Caller, CurrentCaller, Operation, READERS, hasAnyScope } from '../access/index.js';
import {
  type ChangeAnswer,
  type ChangeListQuery,
  ChangeService,
  changeListSchema,
  changeSchema,
} from '../audit/index.js';
import { withoutShopFields } from '../campaign/index.js';

/** Not in `audit`, which `access` imports to record its keys. */
@ApiTags('Changes')
@Controller('v1/changes')
export class ChangesController {
  constructor(private readonly changes: ChangeService) {}

  @Get()
  @Operation({
    summary: 'Who changed what, newest first',
    description: 'Changes to keys and members show to `admin` alone.',
    scopes: READERS,
    forAdvertisers: 'own-rows',
    answers: pageSchema(changeSchema),
  })
  async list(
    @CurrentCaller() caller: Caller,
    @Query({ schema: changeListSchema }) query: ChangeListQuery,
  ): Promise<Page<ChangeAnswer>> {
    const page = await this.changes.list(query, hasAnyScope(caller, ['admin']));
    if (caller.advertiserId === null) return page;
    const items = page.items.map((change) => ({
      ...change,
      before: withoutShopFields(change.before),
      after: withoutShopFields(change.after),
    }));
    return { ...page, items };
  }
}
