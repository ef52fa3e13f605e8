import { writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { LessThanOrEqual, MoreThanOrEqual } from 'typeorm';
import { Sql } from '#sql';
import { FileStore, type ScratchFolder } from '#storage';
import type { LayerFile } from './audience-diff.js';
import { formatLines, snapshotKey } from './audience-files.js';
import type { StoredSnapshot } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { isWorthSearching, mergeLayers, searchLayer } from './layer-reader.js';
import { type Layer, changesLayer, layersToMerge, topLayer } from './layers.js';

const VERSIONS_PER_QUERY = 32;
const FETCHES_AT_ONCE = 8;

/** Every version of a list, kept as what it changed and now and then as a snapshot. */
@Injectable()
export class VersionStore {
  constructor(
    private readonly files: FileStore,
    private readonly sql: Sql,
  ) {}

  madeBy(campaignId: string, importId: string): Promise<AudienceVersionRow | null> {
    return this.sql.run((db) => db.findOneBy(AudienceVersionRow, { campaignId, importId }));
  }

  /** What the list is made of at a version. Undefined once it is no longer kept. */
  async layers(campaignId: string, version: number): Promise<Layer[] | undefined> {
    const layers: Layer[] = [];
    let wanted = version;
    while (wanted > 0) {
      const where = { campaignId, version: LessThanOrEqual(wanted) };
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

  /** The changes of a version and of each one after it. */
  async changesFrom(campaignId: string, version: number): Promise<Layer[]> {
    const rows = await this.sql.run((db) =>
      db.findBy(AudienceVersionRow, { campaignId, version: MoreThanOrEqual(version) }),
    );
    return rows.map(changesLayer);
  }

  /** The ids on the list, in order and in batches. */
  async *members(layers: readonly Layer[]): AsyncGenerator<string[]> {
    for await (const lines of mergeLayers(this.files, layers))
      yield lines.filter(({ member }) => member).map(({ userId }) => userId);
  }

  /** Brings layers to this disk. Given `userIds`, it may leave out the lines of everyone else. */
  fetch(layers: readonly Layer[], folder: ScratchFolder, userIds?: readonly string[]): Promise<LayerFile[]> {
    const filled = layers.filter(({ bytes }) => bytes > 0);
    return pLimit(FETCHES_AT_ONCE).map(filled, async (layer, index) => {
      const path = folder.path(`layer-${index}`);
      if (userIds !== undefined && isWorthSearching(layer, userIds.length))
        await writeFile(path, formatLines(await searchLayer(this.files, layer, userIds)));
      else await this.files.download(layer.key, path);
      return { path, version: layer.version };
    });
  }

  /** Stores a snapshot for the version whose layers these are, if it needs one. */
  async snapshotIfDue(
    importId: string,
    layers: readonly Layer[],
    signal: AbortSignal,
  ): Promise<StoredSnapshot | undefined> {
    const merged = layersToMerge(layers);
    if (merged[0] === undefined) return undefined;
    const batches = mergeLayers(this.files, merged);
    let bytes = 0;
    async function* content(): AsyncGenerator<Buffer> {
      for await (const lines of batches) {
        signal.throwIfAborted();
        const block = Buffer.from(formatLines(lines));
        bytes += block.length;
        yield block;
      }
    }
    await this.files.write(snapshotKey(importId), Readable.from(content(), { objectMode: false }));
    return { base: merged[0].base, bytes };
  }
}
