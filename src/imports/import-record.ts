import { z } from 'zod';
import { formatInstant, instantTextSchema } from '#core';
import type { Job, JobStatus } from '#jobs';
import type { LineError, RowCondition } from '#tabular';
import { type Preview, presentPreview, previewSchema } from './preview.js';
import { type ImportRemedy, REMEDIES } from './remedies.js';
import type { Upload } from './upload-store.js';

/** The list that an import changes. A history has none. */
export interface ImportTarget {
  readonly campaignId?: string | undefined;
  readonly segmentId?: string | undefined;
  /** What a segment's list is stored under. */
  readonly listKey?: string | undefined;
}

interface Requested {
  /** The user of the key that asked for it. */
  readonly actor?: string;
}

export interface ImportInput extends ImportTarget, Requested {
  readonly upload: Upload;
  readonly fileName?: string | undefined;
  readonly where?: RowCondition | undefined;
  readonly mode?: 'replace' | 'add' | 'remove';
  readonly dryRun?: boolean;
}

/** A revert is an import without a file. It runs in the lane of the import that it undoes. */
export interface RevertInput extends ImportTarget, Requested {
  readonly revertOf: string;
  readonly isConfirmed?: boolean;
}

/** So is the copy of a version of another campaign's list. */
export interface CopyInput extends ImportTarget {
  readonly copyOf: string;
  readonly version: number;
}

export type AnyImportInput = ImportInput | RevertInput | CopyInput;

export function isRevert(input: AnyImportInput): input is RevertInput {
  return 'revertOf' in input;
}

export function isCopy(input: AnyImportInput): input is CopyInput {
  return 'copyOf' in input;
}

/** The job's row holds it, within 64 KB. */
export interface ImportState extends Preview {
  readonly rows: number;
  readonly users: number;
  readonly added: number;
  readonly removed: number;
  readonly writeUnits: number;
  readonly errors: readonly LineError[];
}

export const NOTHING_IMPORTED: ImportState = {
  rows: 0,
  users: 0,
  added: 0,
  removed: 0,
  writeUnits: 0,
  errors: [],
};

export const importSchema = z
  .object({
    id: z.uuid(),
    campaignId: z
      .string()
      .nullable()
      .meta({ description: 'Null for segments and events.', example: 'spring-sale' }),
    segmentId: z.string().nullable().meta({ example: null }),
    mode: z.enum(['replace', 'add', 'remove']).nullable(),
    dryRun: z.boolean(),
    fileName: z.string().nullable().meta({ example: 'customers.xlsx' }),
    actor: z
      .string()
      .nullable()
      .meta({ description: 'Who asked for it, where that is known.', example: 'ann' }),
    copyOf: z.string().nullable().meta({ description: 'The campaign whose list it copies.', example: null }),
    revertOf: z.uuid().nullable().meta({ description: 'The import that this one undoes.', example: null }),
    revertedBy: z.uuid().nullable().meta({
      description: 'The revert that has undone this one, or an earlier import of its list.',
      example: null,
    }),
    status: z.enum(['queued', 'running', 'done', 'failed']),
    progress: z.number().min(0).max(1),
    rows: z.int().min(0).meta({ description: 'Ids or events in the file, repeats included.' }),
    users: z
      .int()
      .min(0)
      .meta({ description: "The audience's size afterwards; for events, the users in the file." }),
    added: z.int().min(0).meta({ description: 'Users added, or events that were new.' }),
    removed: z.int().min(0),
    writeUnits: z.number().min(0).meta({ description: 'DynamoDB write units consumed.' }),
    ...previewSchema.shape,
    errors: z.array(
      z.object({
        line: z.int().min(0).meta({ description: '0 for the file as a whole.' }),
        message: z.string(),
        fix: z
          .object({
            remedy: z.enum(Object.keys(REMEDIES) as ImportRemedy[]),
            cause: z.string().meta({ description: 'The message without its advice.' }),
          })
          .optional()
          .meta({
            description:
              'Where an option of the upload would help: for clients that advise in their own terms.',
          }),
      }),
    ),
    createdAt: instantTextSchema,
  })
  .meta({ id: 'Import' });

export type ImportAnswer = z.infer<typeof importSchema>;

const STATUSES: Record<JobStatus, ImportAnswer['status']> = {
  waiting: 'queued',
  queued: 'queued',
  running: 'running',
  done: 'done',
  failed: 'failed',
  cancelled: 'failed',
};

export function presentImport(job: Job, revertedBy: string | null = null): ImportAnswer {
  const { id, input, state, status, progress, error, createdAt } = job as Job<
    Partial<ImportInput & RevertInput & CopyInput>,
    ImportState
  >;
  const { rows, users, added, removed, writeUnits, errors } = state;
  return {
    id,
    campaignId: input.campaignId ?? null,
    segmentId: input.segmentId ?? null,
    mode: input.mode ?? null,
    dryRun: input.dryRun ?? false,
    fileName: input.fileName ?? null,
    actor: input.actor ?? null,
    copyOf: input.copyOf ?? null,
    revertOf: input.revertOf ?? null,
    revertedBy,
    status: STATUSES[status],
    progress: Math.floor(progress * 1000) / 1000,
    rows,
    users,
    added,
    removed,
    writeUnits,
    ...presentPreview(state),
    errors:
      status === 'failed' && errors.length === 0
        ? [{ line: 0, message: error ?? '' }]
        : errors.map(presentError),
    createdAt: formatInstant(createdAt),
  };
}

function presentError({ line, message, remedy: name }: LineError): ImportAnswer['errors'][number] {
  const remedy = name as ImportRemedy | undefined;
  if (remedy === undefined) return { line, message };
  return { line, message: `${message} ${REMEDIES[remedy]}`, fix: { remedy, cause: message } };
}
