import { Injectable } from '@nestjs/common';
import type { RunningJob } from '#jobs';
import { DiskReserve } from '#storage';
import { type Content, InvalidFileError, LineErrors } from '#tabular';
import { type ImportInput, type ImportState, UploadStore, importFailure } from '../imports/index.js';
import { toBatchLines } from './batch-lines.js';
import type { ReadingContext } from './event-reader.js';
import type { HistoryOptions } from './history-options.js';
import { previewOfLayout } from './history-preview.js';
import { HistoryReader } from './history-reader.js';

export type HistoryInput = ImportInput & HistoryOptions;
export type HistoryJob = RunningJob<HistoryInput, ImportState>;

/** The share of the progress that reading the file stands for. */
const READING_SHARE = 0.7;

/** For a survey, which goes on past any fault in a row. */
class IgnoredErrors extends LineErrors {
  override add(): void {}
}

/** Turns an upload into a local file that DuckDB can load as a batch. */
@Injectable()
export class HistoryLoader {
  constructor(
    private readonly uploads: UploadStore,
    private readonly reserve: DiskReserve,
  ) {}

  /** Answers the reader, which knows what the file held. A failure shows the columns and types that were found. */
  async save(
    job: HistoryJob,
    context: ReadingContext,
    path: string,
    options: HistoryOptions = job.input,
  ): Promise<HistoryReader> {
    const reader = new HistoryReader(options, context);
    let revised: HistoryOptions | undefined;
    try {
      await using content = this.open(job);
      const lines = async function* (): AsyncGenerator<string> {
        for await (const events of reader.read(content, job.input.upload.format)) yield toBatchLines(events);
      };
      await this.reserve.write(path, lines());
      revised = reader.conclude();
    } catch (error) {
      if (!(error instanceof InvalidFileError)) throw error;
      if (!job.input.dryRun || reader.isComplete) throw importFailure(error, previewOfLayout(reader));
      // A dry run that fails is read once more, for all its columns and types. A person needs them to build a mapping.
      throw importFailure(
        new InvalidFileError(error.errors),
        previewOfLayout(await this.survey(job, context, error)),
      );
    }
    return revised === undefined ? reader : this.save(job, context, path, revised);
  }

  private async survey(
    job: HistoryJob,
    context: ReadingContext,
    { headings }: InvalidFileError,
  ): Promise<HistoryReader> {
    const reader = new HistoryReader(job.input, context, new IgnoredErrors());
    await using content = this.open(job);
    await reader.survey(content, job.input.upload.format, headings).catch((error: unknown) => {
      // What was found before a fault that ends the reading is still worth showing.
      if (!(error instanceof InvalidFileError)) throw error;
    });
    return reader;
  }

  private open(job: HistoryJob): Content {
    return this.uploads.open(job.input.upload, job.signal, (share) => job.show(share * READING_SHARE));
  }
}
