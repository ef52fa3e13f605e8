import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import type { EntityManager } from 'typeorm';
import { chunk, formatInstant } from '#core';
import { Sql } from '#sql';
import { findCampaign } from '../campaigns/campaign-queries.js';
import type { Campaign } from '../campaigns/campaign-row.js';
import { segmentIdOf } from '../campaigns/list-id.js';
import { findOptOuts } from '../segments/segment-queries.js';
import { SegmentRow } from '../segments/segment-row.js';
import type { AudienceLine } from './audience-files.js';
import { AudienceVersionRow } from './audience-rows.js';
import type { UserPartition } from './membership-reader.js';
import { type StoredList, listOfCampaign, listOfSegment, readList } from './stored-list.js';
import { VersionStore } from './version-store.js';

const LISTS_AT_ONCE = 8;

export interface PastMemberships {
  /** The ids of the lists that held the user. */
  readonly memberships: ReadonlySet<string>;
  /** The ids of those whose versions are no longer kept. */
  readonly unknown: ReadonlySet<string>;
}

/** Tells from lists' files who is or was on them, where the targeting table cannot: for the past, exports and ended campaigns. */
@Injectable()
export class StoredMemberships {
  constructor(
    private readonly versions: VersionStore,
    private readonly sql: Sql,
  ) {}

  /** The ids of the segments that were opt-out segments then. */
  async optOutsAt(instantMs: number): Promise<string[]> {
    return (await this.sql.run((db) => findOptOuts(db, instantMs))).map(({ id }) => id);
  }

  /** `listIds` are campaigns' ids and `segmentListId`s. A list that did not exist yet held nobody. */
  async membershipsAt(
    userId: string,
    listIds: readonly string[],
    instantMs: number,
  ): Promise<PastMemberships> {
    const held = await pLimit(LISTS_AT_ONCE).map(listIds, async (listId) => {
      const list = await this.sql.run((db) => findListAt(db, listId, instantMs));
      if (list === undefined || list.version === 0) return false;
      const version = await this.versions.versionAt(list.key, instantMs);
      return version === undefined ? undefined : this.holds(list.key, version, userId);
    });
    return {
      memberships: new Set(listIds.filter((_, index) => held[index])),
      unknown: new Set(listIds.filter((_, index) => held[index] === undefined)),
    };
  }

  /**
   * Each list that is kept and that holds or has held any of the users, with their newest lines in it. With `onFailure`,
   * it passes over a list that cannot be read.
   */
  async *listsNaming(
    userIds: readonly string[],
    signal: AbortSignal,
    onFailure?: (error: unknown) => void,
  ): AsyncGenerator<{ listKey: string; lines: AudienceLine[] }> {
    for (const lists of chunk(await this.versions.newestVersions(), LISTS_AT_ONCE)) {
      signal.throwIfAborted();
      const searched = await Promise.all(
        lists.map(async ({ listKey, version }) => {
          // A list that is being deleted has only some of its files left.
          const layers =
            (await this.versions.layers(listKey, version)) ?? (await this.versions.allLayers(listKey));
          return { listKey, lines: (await this.versions.linesOf(layers, userIds).catch(onFailure)) ?? [] };
        }),
      );
      yield* searched.filter(({ lines }) => lines.length > 0);
    }
  }

  /** The user's lists, for their export. `since` is when the user last joined or left. */
  async *listsOf(userId: string, signal: AbortSignal): AsyncGenerator<object> {
    for await (const { listKey, lines } of this.listsNaming([userId], signal)) {
      const { campaignId = null, segmentId = null } = (await this.sql.run((db) => readList(db, listKey)))
        .target;
      for (const { member, version } of lines) {
        const made = await this.sql.run((db) => db.findOneBy(AudienceVersionRow, { listKey, version }));
        yield { campaignId, segmentId, member, since: made && formatInstant(made.committedAt) };
      }
    }
  }

  /** Adds the user's memberships in those of the campaigns whose targeting rows were deleted after their end. */
  async withClearedLists(
    user: UserPartition,
    userId: string,
    campaigns: readonly Campaign[],
  ): Promise<UserPartition> {
    const cleared = campaigns.filter(({ targeted, clearedVersion }) => targeted && clearedVersion > 0);
    const holding = await pLimit(LISTS_AT_ONCE).map(cleared, async ({ id, audienceVersion }) =>
      (await this.holds(id, audienceVersion, userId)) ? [id] : [],
    );
    return { ...user, memberships: new Set([...user.memberships, ...holding.flat()]) };
  }

  private async holds(listKey: string, version: number, userId: string): Promise<boolean | undefined> {
    const layers = await this.versions.layers(listKey, version);
    return layers && (await this.versions.linesOf(layers, [userId])).some(({ member }) => member);
  }
}

/** The list that an id stood for at an instant. A deleted segment's id may since have gone to another segment. */
async function findListAt(
  db: EntityManager,
  listId: string,
  instantMs: number,
): Promise<StoredList | undefined> {
  const id = segmentIdOf(listId);
  if (id === undefined) {
    const campaign = await findCampaign(db, listId);
    return campaign && listOfCampaign(campaign);
  }
  const segment = (await db.findBy(SegmentRow, { id })).find(
    ({ createdAt, deletedAt }) => createdAt <= instantMs && instantMs < (deletedAt ?? Infinity),
  );
  return segment && listOfSegment(segment);
}
