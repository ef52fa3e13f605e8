import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type CatalogFile, Catalogs } from '#catalog';
import { UNAVAILABLE } from '#core';
import { DuckDb } from '#duckdb';
import { Log } from '#runtime';
import { Sql } from '#sql';
import { type CampaignHook, CampaignHooks } from '../../campaign/index.js';
import { liveFiles, queryFiles, scanEvents, scanParquet } from '../../events/index.js';
import { filesOf, readIndexState } from './index-rows.js';

const DEADLINE_MS = 20_000;

/** Knows which campaign ids the stored events name. The index's dictionary has those of all the files that it covers. */
@Injectable()
export class NamedCampaigns implements CampaignHook, OnModuleInit {
  constructor(
    private readonly hooks: CampaignHooks,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly sql: Sql,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.hooks.register(this);
  }

  async knowsId(id: string): Promise<boolean> {
    const { unindexed, dictionaryFiles } = await this.sql.run(async (db) =>
      readIndexState(db, await liveFiles(db), 0),
    );
    try {
      return (
        (await this.isNamedIn(filesOf(dictionaryFiles, 'campaign'), scanParquet, id)) ||
        (await this.isNamedIn(unindexed, scanEvents, id))
      );
    } catch (err) {
      this.log.warn({ err }, 'the events could not be searched for a campaign id');
      throw UNAVAILABLE.because('The id could not be checked. Repeat the request, or leave the id out.');
    }
  }

  private async isNamedIn(
    files: readonly CatalogFile[],
    scan: (paths: string) => string,
    id: string,
  ): Promise<boolean> {
    if (files.length === 0) return false;
    const select = `SELECT filename FROM ${scan('$paths')} WHERE campaign_id = $id LIMIT 1`;
    const found = await this.duckDb.run('direct', AbortSignal.timeout(DEADLINE_MS), (session) =>
      queryFiles(session, this.catalogs, files, select, { id }),
    );
    return found.length > 0;
  }
}
