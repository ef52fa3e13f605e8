import type { RunningJob } from '#jobs';
import type { CopyInput, ImportInput, ImportState, RevertInput } from '../../imports/index.js';
import type { Mode } from './audience-diff.js';

export const AUDIENCE_IMPORTS = 'audience-imports';
export const AUDIENCE_CHUNKS = 'audience-chunks';
export const AUDIENCE_SWEEPS = 'audience-sweeps';
export const AUDIENCE_CLEARINGS = 'audience-clearings';

export interface AudienceImportInput extends ImportInput {
  readonly mode: Mode;
  readonly dryRun: boolean;
  readonly allowShrink: boolean;
  readonly header: boolean;
  readonly column?: string | undefined;
  readonly skipEmpty?: boolean;
  readonly ifVersion?: number | undefined;
}

/** What is fixed once the difference is stored. From then on the import can only finish. */
export interface WritePlan {
  readonly version: number;
  readonly filePrefix?: string | undefined;
  readonly changesBytes: number;
  /** The merged file, if one was due. Stored jobs have it under this name. */
  readonly snapshot?: { readonly base: number; readonly bytes: number };
}

/** When the unfinished chunks were last sent, and how often they have been. */
export interface Sending {
  readonly at: number;
  readonly times: number;
}

export interface AudienceImportState extends ImportState {
  readonly plan?: WritePlan;
  readonly sent?: Sending;
}

export type AudienceImport = RunningJob<AudienceImportInput, AudienceImportState>;
export type AudienceRevert = RunningJob<RevertInput, AudienceImportState>;
export type AudienceCopy = RunningJob<CopyInput, AudienceImportState>;
export type AudienceJob = AudienceImport | AudienceRevert | AudienceCopy;

/** The share of an import's progress that reading and diffing stand for. */
export const PLANNING_SHARE = 0.2;
