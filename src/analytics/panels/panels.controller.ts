import { Body, Controller, Post, applyDecorators } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Operation } from '../../access/index.js';
import { PARAMS_SCHEMAS, type PanelName, type PanelParams } from './panel-query.js';
import { RESULT_SCHEMAS } from './panel-results.js';
import { PanelService, USE_DEFERRED_QUERY } from './panel.service.js';

function Panel(panel: PanelName, summary: string): MethodDecorator {
  return applyDecorators(
    Post(panel),
    Operation({
      summary,
      scopes: ['report'],
      body: 'ordinary',
      answers: RESULT_SCHEMAS[panel],
      problems: [USE_DEFERRED_QUERY],
    }),
  );
}

function Params(panel: PanelName): ParameterDecorator {
  return Body({ schema: PARAMS_SCHEMAS[panel] });
}

@ApiTags('Analytics')
@Controller('v1/analytics')
export class PanelsController {
  constructor(private readonly analytics: PanelService) {}

  @Panel('summary', 'All the metrics')
  summary(@Params('summary') params: PanelParams): Promise<object> {
    return this.analytics.answerNow('summary', params);
  }

  @Panel('filters', 'Views for the top 100 devices, domains and categories')
  filters(@Params('filters') params: PanelParams): Promise<object> {
    return this.analytics.answerNow('filters', params);
  }

  @Panel('articles', 'Pages, by views')
  articles(@Params('articles') params: PanelParams): Promise<object> {
    return this.analytics.answerNow('articles', params);
  }

  @Panel('categories', 'Categories, by views')
  categories(@Params('categories') params: PanelParams): Promise<object> {
    return this.analytics.answerNow('categories', params);
  }

  @Panel('campaigns', 'Campaigns with all the metrics, by spend')
  campaigns(@Params('campaigns') params: PanelParams): Promise<object> {
    return this.analytics.answerNow('campaigns', params);
  }

  @Panel('timeseries', 'All the metrics by hour, day or month')
  timeseries(@Params('timeseries') params: PanelParams): Promise<object> {
    return this.analytics.answerNow('timeseries', params);
  }
}
