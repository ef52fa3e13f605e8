import { type Problem, ProblemType } from '#core';
import type { EventFile } from '../../events/index.js';
import type { PanelName, PanelQuery } from '../panels/panel-query.js';
import type { Figures } from '../panels/panel-results.js';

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
  readonly query: PanelQuery;
  /** The files of one catalog version that overlap the period. There may be none. */
  readonly files: readonly EventFile[];
  /** Whether a caller is waiting for it, or it is part of a report. */
  readonly workload: 'direct' | 'report';
  readonly signal: AbortSignal;
  /** Hears the share of the panel that is done. */
  readonly onProgress: (share: number) => void;
}

/**
 * Turns a planned panel into its figures. Every engine gives the same ones.
 *
 * `campaigns` with an interval has a row where a campaign has events in a bucket, ordered by bucket, spend and id.
 * `offset`, `limit` and `total` count those rows.
 */
export abstract class PanelEngine {
  abstract readonly name: EngineName;

  abstract compute(run: PanelRun): Promise<Figures<PanelName>>;
}

/** The engine of `ENDCAP_QUERY_ENGINE_URL`, where one is set. */
export abstract class RemoteEngine extends PanelEngine {}
