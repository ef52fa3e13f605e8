import { Readable } from 'node:stream';
import { Controller, Get, Query, StreamableFile } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { NOT_FOUND } from '#core';
import { type CsvCell, csvDownload } from '#http';
import { Operation, READERS } from '../../access/index.js';
import {
  type StatementQuery,
  statementLineSchema,
  statementQuerySchema,
  statementSchema,
} from './statement-schemas.js';
import { type Statement, StatementService } from './statement.service.js';

const STATEMENT = {
  scopes: [...READERS, 'report'],
  forAdvertisers: 'own-rows',
  problems: [NOT_FOUND],
} as const;

@ApiTags('Ledger')
@Controller('v1/statement')
export class StatementController {
  constructor(private readonly statements: StatementService) {}

  @Get()
  @Operation({
    ...STATEMENT,
    summary: 'What each campaign was charged on each day',
    answers: statementSchema,
  })
  async read(@Query({ schema: statementQuerySchema }) query: StatementQuery): Promise<StreamableFile> {
    return new StreamableFile(
      Readable.from(toJson(await this.statements.open(query)), { objectMode: false }),
      { type: 'application/json; charset=utf-8' },
    );
  }

  @Get('csv')
  @Operation({ ...STATEMENT, summary: 'Download the statement for a spreadsheet', answers: 'text/csv' })
  async csv(@Query({ schema: statementQuerySchema }) query: StatementQuery): Promise<StreamableFile> {
    const statement = await this.statements.open(query);
    return csvDownload(statement.final ? 'statement-final.csv' : 'statement.csv', toRows(statement));
  }
}

async function* toJson(statement: Statement): AsyncGenerator<string> {
  const { pages, currency, final } = statement;
  yield '{"lines":[';
  let separator = '';
  for await (const lines of pages) {
    if (lines.length === 0) continue;
    yield separator + JSON.stringify(lines).slice(1, -1);
    separator = ',';
  }
  yield `],${JSON.stringify({ ...(await statement.totals()), currency, final }).slice(1)}`;
}

async function* toRows({ pages }: Statement): AsyncGenerator<CsvCell[]> {
  yield Object.keys(statementLineSchema.shape);
  for await (const lines of pages)
    for (const { day, campaignId, advertiserId, charges, campaignName, ...amounts } of lines) {
      const decimals = Object.values(amounts).map((decimal) => ({ decimal }));
      yield [day, campaignId, advertiserId, ...decimals, charges, campaignName];
    }
}
