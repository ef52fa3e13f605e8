import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type Micros, formatMoney } from '#core';
import { Sql } from '#sql';
import { type BillingTerms, CampaignSnapshot, allBillingTerms } from '../../campaign/index.js';
import { NO_ADVERTISER } from '../books/book-rows.js';
import { Finality } from './finality.js';
import type { StatementLine, StatementQuery } from './statement-schemas.js';

/** Formatting this many holds the event loop for a few milliseconds. */
const LINES_PER_PAGE = 2000;
const LAST_DAY = '9999-12-31';

/** As SQL has it, with amounts as digits of micros. */
type StoredLine = Omit<StatementLine, 'net'>;

export interface StatementPage {
  readonly lines: readonly StatementLine[];
  readonly net: Micros;
}

export interface Statement {
  readonly final: boolean;
  /** By day and then campaign. A year of a thousand campaigns is too much to hold at once. */
  readonly pages: AsyncIterable<StatementPage>;
}

@Injectable()
export class StatementService {
  constructor(
    private readonly finality: Finality,
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
  ) {}

  async open(query: StatementQuery): Promise<Statement> {
    await this.snapshot.refresh();
    const campaigns =
      query.campaignId === undefined
        ? await this.sql.run(allBillingTerms)
        : [await this.snapshot.require(query.campaignId)];
    // Judged before the lines are read, so that a line cannot change in between and still be called final.
    // `advertiserId` plays no part, since any campaign's open days can still be given to that advertiser.
    const { to, campaignId } = query;
    const final = to !== undefined && (await this.finality.isFinal({ to, campaignId }, campaigns));
    return { final, pages: this.readPages(query, campaigns) };
  }

  private async *readPages(
    { from = '', to = LAST_DAY, campaignId, advertiserId }: StatementQuery,
    campaigns: readonly BillingTerms[],
  ): AsyncGenerator<StatementPage> {
    const advertisers = new Map(campaigns.map((campaign) => [campaign.id, campaign.advertiserId]));
    for (
      let after: Pick<StoredLine, 'day' | 'campaignId'> | undefined = { day: from, campaignId: '' };
      after !== undefined;
    ) {
      const values: string[] = [
        after.day,
        to,
        after.day,
        after.campaignId,
        ...(campaignId === undefined ? [] : [campaignId]),
      ];
      // Not through the entity, which would take several times as long.
      const stored: StoredLine[] = await this.sql.run((db) =>
        db.query(
          `SELECT day, campaignId, advertiserId, charged, reversed, settled FROM ledger_days
           WHERE day BETWEEN ? AND ? AND (day > ? OR campaignId > ?) ${campaignId === undefined ? '' : 'AND campaignId = ?'}
           ORDER BY day, campaignId LIMIT ${LINES_PER_PAGE}`,
          values,
        ),
      );
      yield this.toPage(stored, advertisers, advertiserId);
      after = stored[LINES_PER_PAGE - 1];
      await setImmediate();
    }
  }

  private toPage(
    stored: readonly StoredLine[],
    advertisers: ReadonlyMap<string, string | null>,
    wanted: string | undefined,
  ): StatementPage {
    const lines: StatementLine[] = [];
    let total = 0n;
    for (const line of stored) {
      const { day, campaignId } = line;
      const advertiserId =
        line.advertiserId === NO_ADVERTISER
          ? null
          : (line.advertiserId ?? advertisers.get(campaignId) ?? null);
      const [charged, reversed, settled] = [
        BigInt(line.charged),
        BigInt(line.reversed),
        BigInt(line.settled),
      ];
      // Credited repeats can leave a day with nothing.
      if (
        (wanted !== undefined && advertiserId !== wanted) ||
        (charged === 0n && reversed === 0n && settled === 0n)
      )
        continue;
      const net = charged - reversed + settled;
      total += net;
      lines.push({
        day,
        campaignId,
        advertiserId,
        charged: formatMoney(charged),
        reversed: formatMoney(reversed),
        settled: formatMoney(settled),
        net: formatMoney(net),
      });
    }
    return { lines, net: total };
  }
}
