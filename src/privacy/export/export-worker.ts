import { Readable } from 'node:stream';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Entity, Index } from 'typeorm';
import { DamagedFileError } from '#catalog';
import { DAY_MS } from '#core';
import { JobFailure, type JobKind, JobRunner, type RunningJob } from '#jobs';
import { IntegerColumn, Sql, TextColumn } from '#sql';
import { Checksum, FileStore, OrphanSweeper } from '#storage';
import { EXPORT_SECTIONS, PersonalDataRegistry } from '../personal-data.js';

export const EXPORTS = 'user-exports';
export const EXPORT_FOLDER = 'exports';

/** An export that is being made, or waits to be fetched. Its job has the same id, and holds no user id. */
@Entity('user_exports')
@Index('user_exports_by_user', ['userId'], { unique: true })
export class ExportRow {
  @TextColumn(36, { primary: true }) id!: string;
  @TextColumn(128) userId!: string;
  @IntegerColumn() createdAt!: number;
}

export interface ExportState {
  /** Of its file, once that is written. */
  readonly checksum?: string;
  /** Whether it failed because a file that it had to read is damaged. */
  readonly metDamage?: boolean;
}

export function exportKey(id: string): string {
  return `${EXPORT_FOLDER}/${id}.json`;
}

/** Writes all that is held on a user to one file. */
@Injectable()
export class ExportWorker implements JobKind<object, ExportState>, OnApplicationBootstrap {
  readonly name = EXPORTS;
  readonly laneLimit = 4;
  readonly waitingLimit = 100;
  readonly slots = 1;
  readonly retention = { keepMs: DAY_MS };
  readonly adviceOnFailure = 'Repeat the request.';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly runner: JobRunner,
    private readonly files: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly sql: Sql,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
    this.orphans.sweep(EXPORT_FOLDER, () => Promise.resolve([]));
  }

  async run(job: RunningJob<object, ExportState>): Promise<void> {
    const row = await this.sql.run((db) => db.findOneBy(ExportRow, { id: job.id }));
    if (row === null) return job.finish({});
    const checksum = new Checksum();
    const content = Readable.from(this.toJson(row.userId, job.signal));
    await this.files
      .write(
        exportKey(job.id),
        content.map((text: string) => checksum.add(Buffer.from(text))),
      )
      .catch((error: unknown) => {
        throw error instanceof DamagedFileError ? new JobFailure(error.message, { metDamage: true }) : error;
      });
    await job.finish({ checksum: checksum.text });
  }

  private async *toJson(userId: string, signal: AbortSignal): AsyncGenerator<string> {
    for (const [index, section] of EXPORT_SECTIONS.entries()) {
      yield `${index === 0 ? '{' : ','}"${section}":[`;
      let separator = '';
      for await (const item of this.registry.stores
        .find(({ name }) => name === section)
        ?.export?.(userId, signal) ?? []) {
        yield separator + JSON.stringify(item);
        separator = ',';
      }
      yield ']';
    }
    yield '}';
  }
}
