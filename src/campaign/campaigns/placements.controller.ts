import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { type Caller, CurrentCaller, Operation, READERS } from '../../access/index.js';
import { CampaignLister } from './campaign-lister.js';
import { placementSchema } from './serving-fields.js';

const placementsSchema = z.object({ placements: z.array(placementSchema) });

@ApiTags('Campaigns')
@Controller('v1/placements')
export class PlacementsController {
  constructor(private readonly lister: CampaignLister) {}

  @Get()
  @Operation({
    summary: 'The placements that campaigns name',
    description:
      'An advertiser gets those of its own campaigns, and of published campaigns without an advertiser.',
    scopes: READERS,
    forAdvertisers: 'own-work',
    answers: placementsSchema,
  })
  async list(@CurrentCaller() { advertiserId }: Caller): Promise<z.infer<typeof placementsSchema>> {
    return { placements: await this.lister.placements(advertiserId ?? undefined) };
  }
}
