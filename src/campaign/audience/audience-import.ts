import type { RunningJob } from '#jobs';
import type { ImportInput, ImportState } from '../../imports/index.js';
import type { Mode } from './audience-diff.js';

export const AUDIENCE_IMPORTS = 'audience-imports';
export const AUDIENCE_CHUNKS = 'audience-chunks';
export const AUDIENCE_SWEEPS = 'audience-sweeps';

export interface AudienceImportInput extends ImportInput {
  readonly campaignId: string;
  readonly mode: Mode;
  readonly dryRun: boolean;
  readonly allowShrink: boolean;
  readonly header: boolean;
  readonly column?: string | undefined;
}

/** What is fixed once the difference is stored. From then on the import can only finish. */
export interface WritePlan {
  readonly version: number;
  readonly changesBytes: number;
}

export interface AudienceImportState extends ImportState {
  readonly plan?: WritePlan;
  /** When the unfinished chunks were last sent, and how often they have been. */
  readonly sent?: { readonly at: number; readonly times: number };
}

export type AudienceImport = RunningJob<AudienceImportInput, AudienceImportState>;

/** The share of an import's progress that reading and diffing stand for. */
export const PLANNING_SHARE = 0.2;
