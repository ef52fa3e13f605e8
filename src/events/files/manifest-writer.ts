import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Sql } from '#sql';
import { FileStore } from '#storage';
import type { FileBatch, FileConsumer } from '../consumers/file-consumer.js';
import { FileConsumers } from '../consumers/file-consumers.js';
import { liveFiles } from './catalog.js';
import { manifestKey } from './layout.js';

/** Keeps a list of each day's live files in storage, for users' own tools such as Athena, which cannot read the catalog. */
@Injectable()
export class ManifestWriter implements FileConsumer, OnModuleInit {
  readonly name = 'manifests';
  readonly reads = 'changes';
  readonly order = 'newest';
  readonly batch = { files: 200 };
  readonly pollMs = 2500;

  constructor(
    private readonly consumers: FileConsumers,
    private readonly files: FileStore,
    private readonly sql: Sql,
  ) {}

  onModuleInit(): void {
    this.consumers.register(this);
  }

  async consume(batch: FileBatch): Promise<void> {
    for (const day of new Set(batch.files.map((file) => file.day))) {
      batch.lease.signal.throwIfAborted();
      await this.write(day);
      // A write that was held up may have landed after a successor's, with an older list.
      if (batch.lease.signal.aborted) await this.write(day);
    }
    await batch.commit();
  }

  private async write(day: number): Promise<void> {
    const live = await this.sql.run((db) => liveFiles(db, { first: day, last: day }));
    const urls = live.map(({ key }) => `${this.files.url(key)}\n`).sort();
    await (urls.length === 0
      ? this.files.delete([manifestKey(day)])
      : this.files.writeText(manifestKey(day), urls.join('')));
  }
}
