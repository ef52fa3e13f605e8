import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { compareCodePoints } from '#core';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import { advertiserNames, requireAdvertiser } from '../../advertisers/index.js';
import { CampaignSnapshot, allBillingTerms, campaignNames } from '../../campaign/index.js';
import { deploymentCurrency } from '../../history/index.js';
import { Finality } from './finality.js';
import type { AdvertiserSums, StatementLine, StatementQuery } from './statement-schemas.js';
import { NO_SUMS, type Sums, addSums, presentSums } from './sums.js';

/** Formatting this many holds the event loop for a few milliseconds. */
const LINES_PER_PAGE = 2000;
const LAST_DAY = '9999-12-31';

/** As SQL has it, with amounts as digits of micros. */
interface StoredLine extends Omit<StatementLine, 'net' | 'charges' | 'campaignName'> {
  readonly charges: number | string | null;
}

export interface Statement {
  readonly final: boolean;
  readonly currency: string | null;
  /** By day and then campaign. A year of a thousand campaigns is too much to hold at once. */
  readonly pages: AsyncIterable<readonly StatementLine[]>;
  /** Of the pages that have been read. */
  totals(): Promise<{ advertisers: AdvertiserSums[]; net: string }>;
}

@Injectable()
export class StatementService {
  constructor(
    private readonly finality: Finality,
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
    private readonly settings: Settings,
  ) {}

  async open(query: StatementQuery): Promise<Statement> {
    const { to, campaignId, advertiserId } = query;
    if (advertiserId !== undefined) await this.sql.run((db) => requireAdvertiser(db, advertiserId));
    await this.snapshot.refresh();
    const campaigns =
      campaignId === undefined
        ? await this.sql.run(allBillingTerms)
        : [await this.snapshot.require(campaignId)];
    // Judged before the lines are read, so that a line cannot change in between and still be called final.
    // `advertiserId` plays no part, since any campaign that has yet to spend can still be given to that advertiser.
    const final = to !== undefined && (await this.finality.isFinal({ to, campaignId }, campaigns));
    const currency = await this.sql.run((db) => deploymentCurrency(db, this.settings.currency));
    const sums = new Map<string | null, Sums>();
    return { final, currency, pages: this.readPages(query, sums), totals: () => this.totalsOf(sums) };
  }

  /** Adds each line to its advertiser's `sums`. */
  private async *readPages(
    query: StatementQuery,
    sums: Map<string | null, Sums>,
  ): AsyncGenerator<StatementLine[]> {
    const names = new Map<string, string>();
    for (
      let after: Pick<StoredLine, 'day' | 'campaignId'> | undefined = {
        day: query.from ?? '',
        campaignId: '',
      };
      after !== undefined;
    ) {
      const stored = await this.readPage(query, after);
      const unnamed = stored.map(({ campaignId }) => campaignId).filter((id) => !names.has(id));
      for (const [id, name] of await this.sql.run((db) => campaignNames(db, unnamed, query.advertiserId)))
        names.set(id, name);
      const lines: StatementLine[] = [];
      for (const line of stored) {
        const { day, campaignId, advertiserId } = line;
        const own = sumsOf(line);
        // Credited repeats can leave a day with nothing.
        if (own.charged === 0n && own.reversed === 0n && own.settled === 0n) continue;
        sums.set(advertiserId, addSums(sums.get(advertiserId) ?? NO_SUMS, own));
        const campaignName = names.get(campaignId) ?? campaignId;
        lines.push({ day, campaignId, advertiserId, ...presentSums(own), campaignName });
      }
      yield lines;
      after = stored[LINES_PER_PAGE - 1];
      await setImmediate();
    }
  }

  private readPage(
    { to = LAST_DAY, campaignId, advertiserId }: StatementQuery,
    after: Pick<StoredLine, 'day' | 'campaignId'>,
  ): Promise<StoredLine[]> {
    const filters = Object.entries({ campaignId, advertiserId }).filter(([, value]) => value !== undefined);
    // Not through the entity, which would take several times as long.
    return this.sql.run((db) =>
      db.query(
        `SELECT day, campaignId, advertiserId, charged, reversed, settled, CASE WHEN isCounted THEN charges END AS charges
         FROM ledger_days
         WHERE day BETWEEN ? AND ? AND (day > ? OR campaignId > ?) ${filters.map(([column]) => `AND ${column} = ?`).join(' ')}
         ORDER BY day, campaignId LIMIT ${LINES_PER_PAGE}`,
        [after.day, to, after.day, after.campaignId, ...filters.map(([, value]) => value)],
      ),
    );
  }

  private async totalsOf(sums: ReadonlyMap<string | null, Sums>): ReturnType<Statement['totals']> {
    const ids = [...sums.keys()].filter((id) => id !== null).sort(compareCodePoints);
    const names = await this.sql.run((db) => advertiserNames(db, ids));
    return {
      advertisers: ids.map((id) => ({
        advertiserId: id,
        name: names.get(id) ?? id,
        ...presentSums(sums.get(id) ?? NO_SUMS),
      })),
      net: presentSums([...sums.values()].reduce(addSums, NO_SUMS)).net,
    };
  }
}

function sumsOf({ charged, reversed, settled, charges }: StoredLine): Sums {
  return {
    charged: BigInt(charged),
    reversed: BigInt(reversed),
    settled: BigInt(settled),
    charges: charges === null ? null : Number(charges),
  };
}
