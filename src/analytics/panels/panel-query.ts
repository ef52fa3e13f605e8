import { DAY_MS, type InvalidField, validate } from '#core';
import type { Ranking } from '../engines/measurement.js';
import type { PanelRun } from '../engines/panel-engine.js';
import { bucketsOf } from './buckets.js';
import { toFilters } from './filters.js';
import type { PanelOptions } from './panel-kinds.js';
import type { PanelParams } from './panel-params.js';
import { PANELS, type PanelName } from './panels.js';
import { MAX_BUCKETS, type Span, comparedSpan, hasTooManyBuckets } from './period.js';

/** One panel for one period, as plain data with nothing left to resolve. */
export interface PanelQuery extends PanelOptions {
  readonly panel: PanelName;
  readonly span: Span;
}

/** A request for a panel, which becomes one `PanelQuery` for each period once its advertisers are looked up. */
export interface PlannedPanel extends PanelQuery {
  readonly advertiserIds: readonly string[];
  readonly comparedSpan: Span | undefined;
}

export function parsePanelParams(panel: PanelName, sent: unknown, pathPrefix?: string): PanelParams {
  return validate(PANELS[panel].params, sent, pathPrefix);
}

export function findPeriodFaults({ span, comparedSpan: compared, interval }: PlannedPanel): InvalidField[] {
  const faults: InvalidField[] = [];
  if (interval && hasTooManyBuckets(span, interval))
    faults.push({
      path: 'interval',
      message: `gives more than ${MAX_BUCKETS} buckets: take a longer one, or a shorter period`,
    });
  if (compared && compared.fromMs < -DAY_MS)
    faults.push({ path: 'compare', message: 'would reach back before 1970' });
  return faults;
}

export function toPanelQuery(
  panel: PanelName,
  params: PanelParams,
  span: Span,
  pageQueryKeys: readonly string[],
): PlannedPanel {
  const { filters = {}, offset = 0, limit = 100, compare, period } = params;
  return {
    panel,
    span,
    filters: toFilters(filters, pageQueryKeys),
    offset,
    limit,
    interval: params.interval ?? PANELS[panel].defaultInterval?.(span),
    advertiserIds: filters.advertiserId ?? [],
    comparedSpan: compare && comparedSpan(span, compare, period.name),
  };
}

/** A panel's result without its period, from whichever engine `measure` calls. */
export async function figuresOf(
  query: PanelQuery,
  measure: (asked: Pick<PanelRun, 'measurement' | 'buckets'>) => Promise<Ranking[]>,
): Promise<object> {
  const { span, interval } = query;
  const panel = PANELS[query.panel];
  const buckets = interval && (await bucketsOf(span, interval));
  const rankings = await measure({ measurement: panel.measurement(query), buckets: buckets ?? [span] });
  return panel.present(rankings, query, buckets?.map(({ start }) => start) ?? []);
}
