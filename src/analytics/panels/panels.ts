import { eventsOf, microsOf } from '../engines/measurement.js';
import { ALL_METRICS } from './metrics.js';
import { type Panel, mostViewed, rankedList, timeline, totals } from './panel-kinds.js';

/** Every panel. Being listed here gives one its route, a place in deferred queries, a CSV file, and an answer on every engine. */
export const PANELS = {
  summary: totals({
    description: 'All the metrics',
    resultId: 'SummaryResult',
    example: { compare: 'previous' },
    metrics: ALL_METRICS,
  }),
  filters: mostViewed({
    description: 'Views for the top 100 devices, domains and categories',
    resultId: 'FiltersResult',
    lists: { devices: 'device', domains: 'domain', categories: 'category' },
    limit: 100,
  }),
  articles: rankedList({
    description: 'Pages, by views',
    resultId: 'ArticlesResult',
    example: { limit: 10 },
    by: 'url',
    within: ['domain'],
    only: 'view',
    metrics: ['views', 'sessions'],
    rankBy: eventsOf('view'),
  }),
  categories: rankedList({
    description: 'Categories, by views',
    resultId: 'CategoriesResult',
    example: { filters: { device: ['smart'] } },
    by: 'category',
    only: 'view',
    metrics: ['views', 'sessions'],
    rankBy: eventsOf('view'),
  }),
  campaigns: rankedList({
    description: 'Campaigns with all the metrics, by spend',
    resultId: 'CampaignsResult',
    example: { interval: 'day' },
    by: 'campaignId',
    takesInterval: true,
    metrics: ALL_METRICS,
    rankBy: microsOf('spend'),
  }),
  timeseries: timeline({
    description: 'All the metrics by hour, day, week or month',
    resultId: 'TimeseriesResult',
    example: { interval: 'day' },
    metrics: ALL_METRICS,
  }),
} satisfies Record<string, Panel>;

export type PanelName = keyof typeof PANELS;
export const PANEL_NAMES = Object.keys(PANELS) as PanelName[];
