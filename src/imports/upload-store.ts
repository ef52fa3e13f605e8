import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { MIMEType } from 'node:util';
import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, MINUTE_MS, TOO_LARGE, UNSUPPORTED_MEDIA_TYPE, invalidField } from '#core';
import type { BodyStream } from '#http';
import { findJobs, unfinishedJobIds } from '#jobs';
import { Log } from '#runtime';
import { Sql } from '#sql';
import {
  Checksum,
  FileStore,
  OrphanSweeper,
  ScratchSpace,
  assertNotSwept,
  giveUpUnlisted,
  isMissingFile,
} from '#storage';
import {
  type Content,
  type HiddenRows,
  InvalidFileError,
  SkippedRows,
  type TableRow,
  type TextFormat,
  quote,
  readSheet,
  readText,
  unpackWorkbook,
} from '#tabular';

const MAX_UPLOAD_BYTES = 4 * 2 ** 30;
/** Longer than a request takes from storing its upload to submitting its import. */
const SUBMISSION_MS = MINUTE_MS;
const FOLDER = 'uploads';

/** How to read a workbook. */
interface WorkbookOptions {
  readonly sheet?: string | undefined;
  readonly hiddenRows?: HiddenRows | undefined;
}

export interface Upload extends TextFormat, WorkbookOptions {
  /** Also the id of its import. */
  readonly id: string;
  readonly format: string;
  readonly bytes: number;
  readonly checksum?: string;
}

/** The format that each accepted media type stands for. */
export type UploadFormats = Readonly<Record<string, string>>;

/** Browsers on Windows call a .csv file `application/vnd.ms-excel`. */
export const CSV_TYPES: UploadFormats = {
  'text/csv': 'csv',
  'application/csv': 'csv',
  'text/tab-separated-values': 'csv',
  'application/vnd.ms-excel': 'csv',
};

export const WORKBOOK_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

/** What `readTable` reads. */
export const TABLE_TYPES: UploadFormats = { ...CSV_TYPES, [WORKBOOK_TYPE]: 'xlsx' };

/** Request bodies, kept as they came until a worker has read them. */
@Injectable()
export class UploadStore implements OnApplicationBootstrap {
  /** When an erasure first saw each upload that has no import. */
  private unclaimedSince = new Map<string, number>();

  constructor(
    private readonly files: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.orphans.sweep(FOLDER, (db, keys) => this.giveUpUnused(db, keys));
  }

  async receive(
    body: BodyStream,
    formats: UploadFormats,
    { sheet, hiddenRows }: WorkbookOptions,
  ): Promise<Upload> {
    const described = describeBody(body, formats);
    if (sheet !== undefined && described.format !== 'xlsx')
      throw invalidField('sheet', `is for a workbook, sent as ${WORKBOOK_TYPE}`);
    const tooLarge = (): Error => TOO_LARGE.because('An upload may be at most 4 GiB. Gzip it, or split it.');
    if ((body.declaredBytes ?? 0) > MAX_UPLOAD_BYTES) throw tooLarge();
    const { files } = this;
    // An upload leaves as much room as it takes, or it would keep its own import from starting.
    await files.assertRoom(2 * (body.declaredBytes ?? 0));
    const id = randomUUID();
    const checksum = new Checksum();
    let bytes = 0;
    async function* measured(): AsyncGenerator<Buffer> {
      for await (const block of body.content) {
        if ((bytes += block.length) > MAX_UPLOAD_BYTES) throw tooLarge();
        yield checksum.add(block);
      }
      if (bytes === 0)
        throw invalidField(
          '',
          'The body is empty. Send the file as the body, as curl --data-binary @FILE does.',
        );
      await files.assertRoom(bytes);
    }
    await files.write(keyOf(id), Readable.from(measured()));
    return { id, bytes, checksum: checksum.text, sheet, hiddenRows, ...described };
  }

  /** For the transaction that submits the upload's import. It throws if the file has been deleted as a leftover. */
  assertKept(db: EntityManager, upload: Upload): Promise<void> {
    return assertNotSwept(db, FOLDER, [keyOf(upload.id)]);
  }

  /** The sheet of a workbook, or else the text. `onProgress` hears the share of it that has been read. */
  open(upload: Upload, signal: AbortSignal, onProgress: (share: number) => void): Content {
    if (upload.format !== 'xlsx') return this.read(upload, signal, onProgress);
    const skipped = new SkippedRows();
    const rows = this.readRows(upload, skipped, signal, onProgress);
    return { rows, skipped, [Symbol.asyncDispose]: () => rows[Symbol.asyncDispose]() };
  }

  /** The text of an upload that is no workbook. */
  async *read(
    upload: Upload,
    signal: AbortSignal,
    onProgress: (share: number) => void,
  ): AsyncGenerator<string> {
    for await (const piece of readText(this.readBytes(upload, onProgress), upload)) {
      // Lets requests in between the pieces of a block that is already in memory.
      await setImmediate(undefined, { signal });
      yield piece;
    }
  }

  /** Never fails: the sweep deletes what this could not. */
  async discard(upload: Upload): Promise<void> {
    await this.files.delete([keyOf(upload.id)]).catch(() => undefined);
  }

  /**
   * Deletes the uploads that a crash has left behind, for an erasure. Answers false while an upload from before
   * `beforeMs` has no import yet, since its request may be about to submit one.
   */
  async discardLeftovers(beforeMs: number): Promise<boolean> {
    let isSettled = true;
    const now = this.clock.monotonic();
    const unclaimed = new Map<string, number>();
    for await (const { key, modifiedAt } of this.files.list(`${FOLDER}/`)) {
      const [job] = await this.sql.run((db) => findJobs(db, [idOf(key)]));
      const seenAt = this.unclaimedSince.get(key) ?? now;
      if (job === undefined) unclaimed.set(key, seenAt);
      // The file's time alone would not do: S3 gives that at which a long upload began, by a clock of its own.
      const isLeftover = job === undefined ? now - seenAt >= SUBMISSION_MS : job.finishedAt !== null;
      if (isLeftover) await this.deleteUnused(key);
      else if (job === undefined && modifiedAt < beforeMs) isSettled = false;
    }
    this.unclaimedSince = unclaimed;
    return isSettled;
  }

  private async deleteUnused(key: string): Promise<void> {
    const inUse = await this.sql.transaction((db) => this.giveUpUnused(db, [key]));
    if (!inUse.includes(key)) await this.files.delete([key]);
  }

  private giveUpUnused(db: EntityManager, keys: readonly string[]): Promise<string[]> {
    return giveUpUnlisted(db, { folder: FOLDER, keys, nowMs: this.clock.now() }, async () =>
      (await unfinishedJobIds(db, keys.map(idOf))).map(keyOf),
    );
  }

  /** An import takes effect only once its whole upload has been read, so the checksum can be compared at the end. */
  private async *readBytes(upload: Upload, onProgress?: (share: number) => void): AsyncGenerator<Buffer> {
    const checksum = new Checksum();
    let bytes = 0;
    const content = await this.files.read(keyOf(upload.id)).catch((error: unknown) => {
      throw isMissingFile(error) ? this.reportLoss(upload, 'lost from') : error;
    });
    for await (const block of content as AsyncIterable<Buffer>) {
      onProgress?.((bytes += block.length) / upload.bytes);
      yield checksum.add(block);
    }
    if ((upload.checksum ?? checksum.text) !== checksum.text) throw this.reportLoss(upload, 'damaged in');
  }

  /** Tells the operator through the log, and answers the error that tells the sender. */
  private reportLoss(upload: Upload, fate: 'lost from' | 'damaged in'): InvalidFileError {
    this.log.error({ key: keyOf(upload.id) }, `an upload was ${fate} storage, so its import has failed`);
    return InvalidFileError.at(0, `The file was ${fate} storage after it was uploaded. Send it again.`);
  }

  private async *readRows(
    upload: Upload,
    skipped: SkippedRows,
    signal: AbortSignal,
    onProgress: (share: number) => void,
  ): AsyncGenerator<TableRow[]> {
    await using folder = await this.scratch.folder();
    const path = await folder.write('workbook', unpackWorkbook(this.readBytes(upload), upload.gzip));
    yield* readSheet(path, {
      name: upload.sheet,
      hiddenRows: upload.hiddenRows,
      skipped,
      signal,
      onProgress,
    });
  }
}

function keyOf(id: string): string {
  return `${FOLDER}/${id}`;
}

function idOf(key: string): string {
  return key.slice(FOLDER.length + 1);
}

function describeBody(
  { contentType, contentEncoding }: BodyStream,
  formats: UploadFormats,
): Pick<Upload, 'format' | 'charset' | 'gzip'> {
  const type = parseMediaType(contentType);
  const format = formats[type?.essence ?? ''];
  if (type === undefined || format === undefined) {
    const advice = type?.essence.includes('spreadsheet') ? 'Save the workbook as .xlsx or CSV. ' : '';
    throw UNSUPPORTED_MEDIA_TYPE.because(
      `${advice}Send the file as the body, with one of these as Content-Type: ${Object.keys(formats).join(', ')}.`,
    );
  }
  const label = type.params.get('charset') ?? 'utf-8';
  const charset = normalizeEncoding(label);
  if (charset === null || charset === 'replacement') {
    throw UNSUPPORTED_MEDIA_TYPE.because(
      `The charset ${quote(label)} is not a known encoding, such as utf-8 or shift_jis.`,
    );
  }
  const encoding = contentEncoding?.toLowerCase() ?? 'identity';
  if (encoding !== 'identity' && encoding !== 'gzip')
    throw UNSUPPORTED_MEDIA_TYPE.because('Content-Encoding can only be gzip.');
  return { format, charset, gzip: encoding === 'gzip' };
}

function parseMediaType(header: string = ''): MIMEType | undefined {
  try {
    return new MIMEType(header);
  } catch {
    return undefined;
  }
}
