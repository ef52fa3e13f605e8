/** What the deployment last heard of a data folder. */
export interface JournalRecord {
  readonly generation: number;
  /** The process that runs on it. */
  readonly owner: string;
}

export abstract class JournalRegistry {
  abstract read(writer: string): Promise<JournalRecord>;
  /** Stores `next` if the record matches `expected`, and answers whether it did. */
  abstract replace(writer: string, expected: Partial<JournalRecord>, next: JournalRecord): Promise<boolean>;
}

interface VersionedJournal {
  readonly writer: string;
  readonly generation: number;
  nextGeneration(): Promise<number>;
}

/**
 * Lets one process spend for a data folder, however many copies of it there are. The owner keeps raising a generation,
 * first in the journal and then in the registry. So a folder that is behind the registry is a copy, or an old backup.
 */
export class JournalLock {
  constructor(
    private readonly journal: VersionedJournal,
    private readonly registry: JournalRegistry,
    private readonly owner: string,
  ) {}

  /** False if the folder is a copy. A live owner must have had time to renew since this folder was last written. */
  async acquire(): Promise<boolean> {
    const { journal, registry, owner } = this;
    const record = await registry.read(journal.writer);
    if (record.generation > journal.generation) return false;
    return (
      (await registry.replace(journal.writer, record, {
        generation: await journal.nextGeneration(),
        owner,
      })) && this.renew()
    );
  }

  /** False if a copy has taken over, which it can while this process is paused or cut off from the registry. */
  async renew(): Promise<boolean> {
    const { journal, registry, owner } = this;
    return registry.replace(journal.writer, { owner }, { generation: await journal.nextGeneration(), owner });
  }
}
