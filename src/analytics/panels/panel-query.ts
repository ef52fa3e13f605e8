import { DAY_MS, type InvalidField, validate } from '#core';
import { BUCKET, type Ranking } from '../engines/measurement.js';
import type { PanelRun } from '../engines/panel-engine.js';
import { type Bucket, SLOT_MS, bucketsOf, counterpartsOf, isEmpty, within } from './buckets.js';
import { Counterparts, type Shift, shiftOf } from './comparison.js';
import { toFilters } from './filters.js';
import type { PanelOptions } from './panel-kinds.js';
import type { PanelParams } from './panel-params.js';
import { PANELS, type PanelName } from './panels.js';
import { MAX_BUCKETS, type Span, type TimeRange, hasTooManyBuckets } from './period.js';

/** One panel for one period, as plain data with nothing left to resolve. */
export interface PanelQuery extends PanelOptions {
  readonly panel: PanelName;
  readonly span: Span;
  /** The present, no more exactly than the result depends on it, so that a stored result can be used again. */
  readonly nowMs: number;
  /** The events to measure. A comparison of a period that has not ended takes both sides up to the present. */
  readonly measured: TimeRange;
  /** Set where the query is for the comparison with `span`. */
  readonly shift?: Shift;
}

/** A request for a panel, which becomes one `PanelQuery` for each period once its advertisers are looked up. */
export interface PlannedPanel extends PanelQuery {
  /** Only these advertisers' campaigns count. Undefined if all events do. */
  readonly advertiserIds: readonly string[] | undefined;
  readonly comparison: Required<Pick<PanelQuery, 'shift' | 'measured'>> | undefined;
}

export function parsePanelParams(panel: PanelName, sent: unknown, pathPrefix?: string): PanelParams {
  return validate(PANELS[panel].params, sent, pathPrefix);
}

export function findPeriodFaults({ span, comparison, interval }: PlannedPanel): InvalidField[] {
  const faults: InvalidField[] = [];
  if (interval && hasTooManyBuckets(span, interval))
    faults.push({
      path: 'interval',
      message: `gives more than ${MAX_BUCKETS} buckets: take a longer one, or a shorter period`,
    });
  if (comparison && comparison.measured.fromMs < -DAY_MS)
    faults.push({ path: 'compare', message: 'would reach back before 1970' });
  return faults;
}

export function toPanelQuery(
  panel: PanelName,
  params: PanelParams,
  span: Span,
  nowMs: number,
  pageQueryKeys: readonly string[],
): PlannedPanel {
  const { filters = {}, offset = 0, limit = 100, compare, period } = params;
  const interval = params.interval ?? PANELS[panel].defaultInterval?.(span);
  const shift = compare && shiftOf(span, compare, period.name);
  const isCut = shift !== undefined && nowMs < span.toMs;
  const measured = { fromMs: span.fromMs, toMs: isCut ? Math.max(span.fromMs, nowMs) : span.toMs };
  return {
    panel,
    span,
    nowMs: interval === undefined ? span.toMs : Math.min(span.toMs, nowMs - (nowMs % SLOT_MS)),
    measured,
    filters: toFilters(filters, pageQueryKeys),
    offset,
    limit,
    interval,
    advertiserIds: filters.advertiserId?.length ? filters.advertiserId : undefined,
    comparison: shift && {
      shift,
      measured: new Counterparts(shift, span.timeZone).of(measured, shift.isMonth),
    },
  };
}

/** For an advertiser, its own campaigns among those asked for. */
export function narrowedTo(advertiserId: string | null, planned: PlannedPanel): PlannedPanel {
  if (advertiserId === null) return planned;
  return {
    ...planned,
    advertiserIds: (planned.advertiserIds ?? [advertiserId]).filter((id) => id === advertiserId),
  };
}

/** A panel's result without its period, from whichever engine `measure` calls. */
export async function figuresOf(
  query: PanelQuery,
  measure: (asked: Pick<PanelRun, 'measurement' | 'buckets'>) => Promise<Ranking[]>,
): Promise<object> {
  const panel = PANELS[query.panel];
  const buckets = await bucketsFor(query);
  const parts = withoutGaps(buckets?.map((bucket) => within(bucket, query.measured)) ?? [query.measured]);
  const rankings =
    parts.length === 0 ? [] : await measure({ measurement: panel.measurement(query), buckets: parts });
  const placed = rankings.map(({ rows, total }) => ({
    rows: buckets ? rows.map((row) => ({ ...row, [BUCKET]: parts[Number(row[BUCKET])]?.place })) : rows,
    total,
  }));
  return panel.present(placed, query, buckets?.map(({ label }) => label) ?? []);
}

async function bucketsFor({ span, interval, nowMs, shift }: PanelQuery): Promise<Bucket[] | undefined> {
  if (interval === undefined) return undefined;
  const own = await bucketsOf(span, interval, nowMs);
  return shift ? counterpartsOf(own, interval, shift, span.timeZone) : own;
}

/** Engines take consecutive ranges that are not empty. `place` is a range's among those given, and -1 for a gap. */
function withoutGaps(ranges: readonly TimeRange[]): (TimeRange & { place: number })[] {
  const parts: ReturnType<typeof withoutGaps> = [];
  for (const [place, range] of ranges.entries()) {
    if (isEmpty(range)) continue;
    const gap = { fromMs: parts.at(-1)?.toMs ?? range.fromMs, toMs: range.fromMs, place: -1 };
    parts.push(...(isEmpty(gap) ? [] : [gap]), { ...range, place });
  }
  return parts;
}
