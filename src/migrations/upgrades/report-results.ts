import { Injectable } from '@nestjs/common';
import { findJobs } from '#jobs';
import { Sql } from '#sql';
import { FileStore, isMissingFile } from '#storage';
import {
  type Endpoint,
  type QueryJob,
  RESULT_FOLDER,
  ResultStore,
  queryIdOf,
  resultKey,
} from '../../reports/index.js';
import { PendingUpgrades } from './pending-upgrades.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

const PLAIN_RESULT = /\/(\d+)\.json$/;
const PANELS_WITH_METRICS = ['summary', 'campaigns', 'timeseries'];

/**
 * Releases 0.1.0 and 0.2.0 stored the results of reports as plain JSON, without a checksum. This stores each anew.
 * A query that is opened before the job has come to it is upgraded there and then.
 */
@Injectable()
export class ReportResultsUpgrade implements Upgrade {
  readonly name = 'report-results';

  constructor(
    private readonly results: ResultStore,
    private readonly files: FileStore,
    private readonly sql: Sql,
    pending: PendingUpgrades,
  ) {
    if (pending.has(this.name)) results.upgradeWith((queryId) => this.upgradeQuery(queryId));
  }

  async run(job: UpgradeJob): Promise<boolean> {
    const plain = (await this.keysIn(`${RESULT_FOLDER}/`)).filter((key) => PLAIN_RESULT.test(key));
    const queryIds = [...new Set(plain.map(queryIdOf))];
    for (const [index, queryId] of queryIds.entries()) {
      job.signal.throwIfAborted();
      job.show(index / queryIds.length);
      await this.upgradeQuery(queryId);
    }
    return true;
  }

  /** Safe to race, since all who do it write the same files. */
  private async upgradeQuery(queryId: string): Promise<void> {
    // The job is read first, so the listing has every file that a worker of this release has made for it.
    const [query] = (await this.sql.run((db) => findJobs(db, [queryId]))) as QueryJob[];
    const finished = query?.input.endpoints.slice(0, query.state.finished) ?? [];
    const keys = await this.keysIn(`${RESULT_FOLDER}/${queryId}/`);
    for (const key of keys.filter((some) => PLAIN_RESULT.test(some))) {
      const index = Number(PLAIN_RESULT.exec(key)?.[1]);
      const endpoint = finished[index];
      if (endpoint !== undefined && !keys.includes(resultKey(queryId, index)))
        await this.storeAnew(key, index, endpoint).catch((error: unknown) => {
          if (!isMissingFile(error)) throw error;
        });
      await this.files.delete([key]);
    }
  }

  private async storeAnew(key: string, index: number, endpoint: Endpoint): Promise<void> {
    const stored = await this.files.readText(key);
    const json = completeResult(endpoint, stored);
    // What is not JSON is kept as it is, without gzip, and so is reported as damaged when it is opened.
    await (json === undefined
      ? this.files.writeText(resultKey(queryIdOf(key), index), stored)
      : this.results.save(queryIdOf(key), index, json));
  }

  private async keysIn(folder: string): Promise<string[]> {
    return (await Array.fromAsync(this.files.list(folder))).map(({ key }) => key);
  }
}

/**
 * A stored result with what its release left out of it. Neither knew invalid clicks, nor 0.1.0 refunds, so there were
 * none. Release 0.1.0 did not count redemptions. Undefined if it is not JSON.
 */
export function completeResult({ panel, params }: Endpoint, json: string): string | undefined {
  // The other panels lack nothing, and can be too large to parse while requests wait.
  if (!PANELS_WITH_METRICS.includes(panel)) return json.endsWith('}') ? json : undefined;
  let result: { list?: object[]; interval?: string; comparison?: { list?: object[] } };
  try {
    result = JSON.parse(json) as typeof result;
  } catch {
    return undefined;
  }
  for (const figures of result.comparison ? [result, result.comparison] : [result])
    for (const row of figures.list ?? [figures])
      Object.assign(row, 'refunds' in row ? {} : { refunds: '0', redemptions: null }, { invalidClicks: 0 });
  if (panel === 'timeseries') result.interval ??= (params as { interval?: string }).interval ?? 'day';
  return JSON.stringify(result);
}
