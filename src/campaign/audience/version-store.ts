import { writeFile } from 'node:fs/promises';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { LessThanOrEqual, MoreThanOrEqual } from 'typeorm';
import { Sql } from '#sql';
import type { ScratchFolder } from '#storage';
import type { LayerFile } from './audience-diff.js';
import { type AudienceLine, changesKey, formatLines, mergedKey, newFilePrefix } from './audience-files.js';
import type { WritePlan } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { isWorthSearching, mergeLayers, searchLayer } from './layer-reader.js';
import { type Layer, changesLayer, layersOf, layersToMerge, topLayer } from './layers.js';
import { ListFiles } from './list-files.js';
import type { StoredList } from './stored-list.js';

const VERSIONS_PER_QUERY = 32;
const FETCHES_AT_ONCE = 8;

/** The version that an import starts from. */
export interface Base {
  readonly list: StoredList;
  readonly layers: readonly Layer[];
}

/** Reads and stores the versions of lists. Each is kept as its changes, and some also as a merged file. */
@Injectable()
export class VersionStore {
  constructor(
    private readonly files: ListFiles,
    private readonly sql: Sql,
  ) {}

  madeBy(listKey: string, importId: string): Promise<AudienceVersionRow | null> {
    return this.sql.run((db) => db.findOneBy(AudienceVersionRow, { listKey, importId }));
  }

  /**
   * The version that a list was at. Undefined if it has none, if it has been rebuilt since, or if its versions are being
   * deleted, which begins with the first.
   */
  versionAt(listKey: string, instantMs: number): Promise<number | undefined> {
    return this.sql.run(async (db) => {
      const where = { listKey, committedAt: LessThanOrEqual(instantMs) };
      const newest = await db.findOne(AudienceVersionRow, { where, order: { version: 'DESC' } });
      const oldest = await db.findOne(AudienceVersionRow, { where: { listKey }, order: { version: 'ASC' } });
      if (oldest?.isRebuilt) return newest?.version;
      return oldest?.version === 1 ? (newest?.version ?? 0) : undefined;
    });
  }

  /** What the list is made of at a version. Undefined once it is no longer kept. */
  async layers(listKey: string, version: number): Promise<Layer[] | undefined> {
    const layers: Layer[] = [];
    let wanted = version;
    while (wanted > 0) {
      const where = { listKey, version: LessThanOrEqual(wanted) };
      const rows = await this.sql.run((db) =>
        db.find(AudienceVersionRow, { where, order: { version: 'DESC' }, take: VERSIONS_PER_QUERY }),
      );
      if (rows[0]?.version !== wanted) return undefined;
      for (const row of rows) {
        if (row.version !== wanted) continue;
        const layer = topLayer(row);
        layers.push(layer);
        wanted = layer.base;
      }
    }
    return layers.reverse();
  }

  /** The newest version of every list that has one. */
  async newestVersions(): Promise<{ listKey: string; version: number }[]> {
    const rows = await this.sql.run((db) =>
      db
        .createQueryBuilder(AudienceVersionRow, 'v')
        .select('v.listKey', 'listKey')
        .addSelect('MAX(v.version)', 'newest')
        .groupBy('v.listKey')
        .orderBy('v.listKey')
        .getRawMany<{ listKey: string; newest: string | number }>(),
    );
    return rows.map(({ listKey, newest }) => ({ listKey, version: Number(newest) }));
  }

  /** Every file of a list, oldest first. */
  async allLayers(listKey: string): Promise<Layer[]> {
    const rows = await this.sql.run((db) =>
      db.find(AudienceVersionRow, { where: { listKey }, order: { version: 'ASC' } }),
    );
    return rows.flatMap(layersOf);
  }

  /** The changes of a version and of each one after it. */
  async changesFrom(listKey: string, version: number): Promise<Layer[]> {
    const rows = await this.sql.run((db) =>
      db.findBy(AudienceVersionRow, { listKey, version: MoreThanOrEqual(version) }),
    );
    return rows.map(changesLayer);
  }

  /** The ids on the list, in order and in batches. */
  async *members(layers: readonly Layer[]): AsyncGenerator<string[]> {
    for await (const lines of mergeLayers(this.files, layers))
      yield lines.filter(({ member }) => member).map(({ userId }) => userId);
  }

  /** The newest line of each of these users who is or has been on the list. */
  async linesOf(layers: readonly Layer[], userIds: readonly string[]): Promise<AudienceLine[]> {
    const found = await pLimit(FETCHES_AT_ONCE).map(layers, async (layer) =>
      (await searchLayer(this.files, layer, userIds)).map((line) => ({
        ...line,
        version: layer.version ?? line.version,
      })),
    );
    return [...new Map(found.flat().map((line) => [line.userId, line])).values()];
  }

  /** Brings layers to this disk. Given `userIds`, it may leave out the lines of everyone else. */
  fetch(layers: readonly Layer[], folder: ScratchFolder, userIds?: readonly string[]): Promise<LayerFile[]> {
    const filled = layers.filter(({ bytes }) => bytes > 0);
    return pLimit(FETCHES_AT_ONCE).map(filled, async (layer, index) => {
      const path = folder.path(`layer-${index}`);
      if (userIds !== undefined && isWorthSearching(layer, userIds.length))
        await writeFile(path, formatLines(await searchLayer(this.files, layer, userIds)));
      else await folder.write(`layer-${index}`, this.files.read(layer));
      return { path, version: layer.version };
    });
  }

  /** Stores the files of the version that follows a base: its changes, and a merged file if one is due. */
  async store(
    importId: string,
    base: Base,
    changes: AsyncIterable<Buffer>,
    signal: AbortSignal,
  ): Promise<WritePlan> {
    const filePrefix = newFilePrefix();
    const changesBytes = await this.files.write(changesKey({ importId, filePrefix }), changes, signal);
    const plan = { version: base.list.version + 1, filePrefix, changesBytes };
    const layers = layersToMerge([...base.layers, changesLayer({ ...plan, importId })]);
    if (layers[0] === undefined) return plan;
    const merged = formatBatches(mergeLayers(this.files, layers));
    const bytes = await this.files.write(mergedKey({ importId, filePrefix }), merged, signal);
    return { ...plan, snapshot: { base: layers[0].base, bytes } };
  }
}

async function* formatBatches(batches: AsyncIterable<readonly AudienceLine[]>): AsyncGenerator<Buffer> {
  for await (const lines of batches) yield Buffer.from(formatLines(lines));
}
