import {
  Body,
  Controller,
  type ExecutionContext,
  Get,
  Post,
  type Type,
  createParamDecorator,
} from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { DAMAGED_FILE } from '#catalog';
import { formatInstant } from '#core';
import { type Caller, CurrentCaller, Operation } from '../../access/index.js';
import { VERSION_GONE } from '../../events/index.js';
import { USE_DEFERRED_QUERY } from '../engines/panel-engine.js';
import { type DataVersion, type PanelParams, dataVersionSchema } from './panel-params.js';
import { PanelService } from './panel.service.js';
import { PANELS, PANEL_NAMES, type PanelName } from './panels.js';

const CallerGone = createParamDecorator((_: unknown, context: ExecutionContext): AbortSignal => {
  const { raw } = context.switchToHttp().getResponse<FastifyReply>();
  const gone = new AbortController();
  if (raw.destroyed) gone.abort();
  else raw.once('close', () => gone.abort());
  return gone.signal;
});

@ApiTags('Analytics')
@Controller('v1/analytics')
class VersionController {
  constructor(protected readonly analytics: PanelService) {}

  @Get('version')
  @Operation({
    summary: 'The current version of the events',
    scopes: ['report'],
    forAdvertisers: 'open',
    answers: dataVersionSchema,
  })
  async version(): Promise<DataVersion> {
    const { version, asOf } = await this.analytics.currentVersion();
    return { version, asOf: formatInstant(asOf) };
  }
}

/** Adds the route of one panel to a controller. */
function withRoute(Base: typeof VersionController, panel: PanelName): typeof VersionController {
  class PanelsController extends Base {
    @Post(panel)
    @Operation({
      summary: PANELS[panel].description,
      scopes: ['report'],
      forAdvertisers: 'own-work',
      body: 'ordinary',
      idempotent: true,
      answers: PANELS[panel].result,
      problems: [USE_DEFERRED_QUERY, VERSION_GONE, DAMAGED_FILE],
    })
    [panel](
      @Body({ schema: PANELS[panel].params }) params: PanelParams,
      @CurrentCaller() caller: Caller,
      @CallerGone() gone: AbortSignal,
    ): Promise<object> {
      return this.analytics.answerNow(panel, params, caller, gone);
    }
  }
  return PanelsController;
}

/** Has the route of the events' version, and one for each of `PANELS`. */
export const PanelsController: Type = PANEL_NAMES.reduceRight(withRoute, VersionController);
