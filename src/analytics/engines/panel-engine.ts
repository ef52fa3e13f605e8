import { type Problem, ProblemType } from '#core';
import type { EventFile } from '../../events/index.js';
import type { TimeRange } from '../panels/period.js';
import type { Measurement, Ranking } from './measurement.js';

export const ENGINE_NAMES = ['duckdb', 'trino', 'athena'] as const;
export type EngineName = (typeof ENGINE_NAMES)[number];

export const USE_DEFERRED_QUERY = new ProblemType(
  422,
  'use_deferred_query',
  'The period holds too many events to answer at once',
);

export function tooMuchWork(): Problem {
  return USE_DEFERRED_QUERY.because('Send the same parameters to POST /v1/reports/queries.');
}

export interface PanelRun {
  readonly measurement: Measurement;
  /** The period, as consecutive buckets. It is one bucket where the panel has no interval. */
  readonly buckets: readonly TimeRange[];
  /** The files of one catalog version that overlap the period. There may be none. */
  readonly files: readonly EventFile[];
  /** Whether a caller is waiting for it, or it is part of a report. */
  readonly workload: 'direct' | 'report';
  readonly signal: AbortSignal;
  /** Hears the share of the panel that is done. */
  readonly onProgress: (share: number) => void;
}

/** Measures events. Every engine gives the same figures, and none knows which panel they are for. */
export interface PanelEngine {
  readonly name: EngineName;

  /** Answers a ranking for each of the measurement's breakdowns. */
  measure(run: PanelRun): Promise<Ranking[]>;
}
