import { Injectable } from '@nestjs/common';
import { BulkWriter, type WriteProgress } from '#aws';
import { ErasureGate } from '../../privacy/index.js';
import type { AudienceLine } from './audience-files.js';
import { TARGETING_TABLE, targetingKey, targetingRow } from './targeting.js';

export interface RowsToPut {
  readonly listKey: string;
  readonly lines: readonly AudienceLine[];
  /** When the reading of the lines began. A user who has been erased since then must not come back. */
  readonly readAt: number;
}

/** Writes and deletes the rows that a list's lines stand for. Each line has the version of its own row. */
@Injectable()
export class TargetingWriter {
  constructor(
    private readonly writer: BulkWriter,
    private readonly gate: ErasureGate,
  ) {}

  async put(
    { listKey, lines, readAt }: RowsToPut,
    signal: AbortSignal,
    progress?: WriteProgress,
  ): Promise<void> {
    using _watch = this.gate.watch(
      lines.map(({ userId }) => userId),
      readAt,
    );
    const puts = lines.map(({ userId, version, member }) => ({
      PutRequest: { Item: targetingRow(userId, listKey, version, member) },
    }));
    await this.writer.write(TARGETING_TABLE.name, puts, signal, progress);
  }

  delete(listKey: string, lines: readonly AudienceLine[], signal: AbortSignal): Promise<void> {
    const deletes = lines.map(({ userId, version }) => ({
      DeleteRequest: { Key: targetingKey(userId, listKey, version) },
    }));
    return this.writer.write(TARGETING_TABLE.name, deletes, signal);
  }
}
