import {
  Body,
  Controller,
  type ExecutionContext,
  Get,
  Post,
  applyDecorators,
  createParamDecorator,
} from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Actor, Operation } from '../../access/index.js';
import { VERSION_GONE } from '../../events/index.js';
import { USE_DEFERRED_QUERY } from '../engines/panel-engine.js';
import { PARAMS_SCHEMAS, type PanelName, type PanelParams } from './panel-query.js';
import { type DataVersion, RESULT_SCHEMAS, dataVersionSchema } from './panel-results.js';
import { PanelService } from './panel.service.js';

function Panel(panel: PanelName, summary: string): MethodDecorator {
  return applyDecorators(
    Post(panel),
    Operation({
      summary,
      scopes: ['report'],
      body: 'ordinary',
      idempotent: true,
      answers: RESULT_SCHEMAS[panel],
      problems: [USE_DEFERRED_QUERY, VERSION_GONE],
    }),
  );
}

function Params(panel: PanelName): ParameterDecorator {
  return Body({ schema: PARAMS_SCHEMAS[panel] });
}

const CallerGone = createParamDecorator((_: unknown, context: ExecutionContext): AbortSignal => {
  const { raw } = context.switchToHttp().getResponse<FastifyReply>();
  const gone = new AbortController();
  if (raw.destroyed) gone.abort();
  else raw.once('close', () => gone.abort());
  return gone.signal;
});

@ApiTags('Analytics')
@Controller('v1/analytics')
export class PanelsController {
  constructor(private readonly analytics: PanelService) {}

  @Get('version')
  @Operation({ summary: 'The current version of the events', scopes: ['report'], answers: dataVersionSchema })
  version(): Promise<DataVersion> {
    return this.analytics.currentVersion();
  }

  @Panel('summary', 'All the metrics')
  summary(
    @Params('summary') params: PanelParams,
    @Actor() user: string,
    @CallerGone() gone: AbortSignal,
  ): Promise<object> {
    return this.analytics.answerNow('summary', params, user, gone);
  }

  @Panel('filters', 'Views for the top 100 devices, domains and categories')
  filters(
    @Params('filters') params: PanelParams,
    @Actor() user: string,
    @CallerGone() gone: AbortSignal,
  ): Promise<object> {
    return this.analytics.answerNow('filters', params, user, gone);
  }

  @Panel('articles', 'Pages, by views')
  articles(
    @Params('articles') params: PanelParams,
    @Actor() user: string,
    @CallerGone() gone: AbortSignal,
  ): Promise<object> {
    return this.analytics.answerNow('articles', params, user, gone);
  }

  @Panel('categories', 'Categories, by views')
  categories(
    @Params('categories') params: PanelParams,
    @Actor() user: string,
    @CallerGone() gone: AbortSignal,
  ): Promise<object> {
    return this.analytics.answerNow('categories', params, user, gone);
  }

  @Panel('campaigns', 'Campaigns with all the metrics, by spend')
  campaigns(
    @Params('campaigns') params: PanelParams,
    @Actor() user: string,
    @CallerGone() gone: AbortSignal,
  ): Promise<object> {
    return this.analytics.answerNow('campaigns', params, user, gone);
  }

  @Panel('timeseries', 'All the metrics by hour, day, week or month')
  timeseries(
    @Params('timeseries') params: PanelParams,
    @Actor() user: string,
    @CallerGone() gone: AbortSignal,
  ): Promise<object> {
    return this.analytics.answerNow('timeseries', params, user, gone);
  }
}
