import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { chunk } from '#core';
import type { Job } from '#jobs';
import { type ByteRange, FileStore } from '#storage';
import { AUDIENCE_FOLDER, ListFiles, isUnreadable } from '../../campaign/index.js';
import { ERASURES } from '../../privacy/index.js';
import { PendingUpgrades } from './pending-upgrades.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

const FILES_AT_ONCE = 8;
/** The names that those releases gave. Later files have a prefix. */
const EARLIER_NAME = /\/(changes|snapshot)\.tsv$/;
/** How a line begins, or the place of an erased one. A file with checksums begins with neither. */
const BARE_START = /^[01\n]/;

/**
 * Releases 0.1.0 and 0.2.0 stored lists' files as bare lines. This rewrites each in place with checksums, which keeps
 * every size and offset that SQL holds. It also deletes 0.1.0's whole lists, which nothing reads.
 */
@Injectable()
export class ListChecksumsUpgrade implements Upgrade {
  readonly name = 'list-checksums';

  constructor(
    private readonly lists: ListFiles,
    private readonly files: FileStore,
    pending: PendingUpgrades,
  ) {
    lists.readEarlierFormat = async (key, range) =>
      pending.has(this.name) ? this.readIfBare(key, range) : undefined;
  }

  /** An erasure also rewrites these files, and this job could put back what it had read before. */
  holdsBack({ kind }: Job): boolean {
    return kind === ERASURES;
  }

  async run(job: UpgradeJob): Promise<boolean> {
    const stored = await Array.fromAsync(this.files.list(`${AUDIENCE_FOLDER}/`), ({ key }) => key);
    await this.files.delete(stored.filter((key) => key.endsWith('/members.tsv')));
    const { position = '' } = job.state;
    const keys = stored.filter((key) => EARLIER_NAME.test(key) && key > position).sort();
    for (const [index, some] of chunk(keys, FILES_AT_ONCE).entries()) {
      await Promise.all(some.map((key) => this.rewrite(key, job.signal)));
      job.show((index * FILES_AT_ONCE) / keys.length);
      await job.checkpoint({ ...job.state, position: some.at(-1) ?? position });
    }
    return true;
  }

  private async rewrite(key: string, signal: AbortSignal): Promise<void> {
    const content = await this.readIfBare(key);
    if (content !== undefined) await this.lists.write(key, content, signal);
  }

  private async readIfBare(key: string, range?: ByteRange): Promise<Readable | undefined> {
    if (!EARLIER_NAME.test(key) || !(await this.isBare(key))) return undefined;
    const content = await this.files.read(key, range);
    // A file never becomes bare again. So if it still is, it was when it was opened.
    if (await this.isBare(key)) return content;
    content.on('error', () => undefined).resume();
    return undefined;
  }

  /** A file that is empty or gone needs no rewriting. */
  private async isBare(key: string): Promise<boolean> {
    try {
      return BARE_START.test(await text(await this.files.read(key, { start: 0, end: 0 })));
    } catch (error) {
      if (isUnreadable(error)) return false;
      throw error;
    }
  }
}
