import { Injectable } from '@nestjs/common';
import { Sql } from '#sql';
import type { Erasure } from '../../privacy/index.js';
import { findOptOuts } from '../segments/segment-queries.js';
import { VersionStore } from './version-store.js';

/** An opt-out segment, and the erased users who stay in it. */
export interface KeptOptOut {
  readonly segmentId: string;
  readonly userIds: ReadonlySet<string>;
}

/** Finds whom an erasure must leave in opt-out segments, since they would otherwise be shown campaigns again. */
@Injectable()
export class KeptOptOuts {
  constructor(
    private readonly versions: VersionStore,
    private readonly sql: Sql,
  ) {}

  /** By the list's key. A list that cannot be read goes to `onFailure`, and is taken to hold them all. */
  async find(
    { keepingOptOuts }: Erasure,
    onFailure: (error: unknown) => void,
    onlyKey?: string,
  ): Promise<Map<string, KeptOptOut>> {
    const kept = new Map<string, KeptOptOut>();
    for (const { listKey, id, audienceVersion } of await this.sql.run((db) => findOptOuts(db))) {
      if (listKey !== (onlyKey ?? listKey)) continue;
      const layers =
        (await this.versions.layers(listKey, audienceVersion)) ?? (await this.versions.allLayers(listKey));
      const lines = await this.versions.linesOf(layers, [...keepingOptOuts]).catch(onFailure);
      const members = lines
        ? lines.filter(({ member }) => member).map(({ userId }) => userId)
        : keepingOptOuts;
      kept.set(listKey, { segmentId: id, userIds: new Set(members) });
    }
    return kept;
  }
}

/** The erasure as it concerns one list. */
export function withoutKept(erasure: Erasure, kept: KeptOptOut | undefined): Erasure {
  return kept
    ? { ...erasure, userIds: erasure.userIds.filter((userId) => !kept.userIds.has(userId)) }
    : erasure;
}
