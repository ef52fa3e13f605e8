import { Module } from '@nestjs/common';
import { CatalogModule } from '#catalog';
import { DuckDbModule } from '#duckdb';
import { JobsModule } from '#jobs';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { CampaignModule } from '../campaign/index.js';
import { EventsModule } from '../events/index.js';
import { Reconciliations } from './books/reconciliations.js';
import { AdvertiserLedger } from './books/advertiser-ledger.js';
import {
  AdvertiserReconciliationRow,
  ReconciliationRow,
  DayRow,
  EntryRow,
  WriterRow,
} from './books/book-rows.js';
import { Bookkeeper } from './books/bookkeeper.js';
import { BudgetReader } from './books/budget-reader.js';
import { CursorRow } from './books/cursors.js';
import { EntryOutbox } from './books/entry-outbox.js';
import { ChargeCatalog } from './charges/charge-catalog.js';
import { ChargeCompactor } from './charges/charge-compactor.js';
import { ChargeFileRow } from './charges/charge-file.js';
import { ChargeRebuilder } from './charges/charge-rebuilder.js';
import { ChargeRecorder } from './charges/charge-recorder.js';
import { ChargeStore } from './charges/charge-store.js';
import { RepeatFinder } from './charges/repeat-finder.js';
import { REVERSALS, ReversalItemRow, ReversalRow } from './reversals/reversal-rows.js';
import { ReversalWorker } from './reversals/reversal-worker.js';
import { ReversalService } from './reversals/reversal.service.js';
import { ReversalsController } from './reversals/reversals.controller.js';
import { SpendLookupService } from './spends/spend-lookup.service.js';
import { SpendsController } from './spends/spends.controller.js';
import { Finality } from './statement/finality.js';
import { StatementController } from './statement/statement.controller.js';
import { StatementService } from './statement/statement.service.js';

export const LEDGER_STORES: ModuleStores = {
  entities: [
    AdvertiserReconciliationRow,
    ReconciliationRow,
    ChargeFileRow,
    CursorRow,
    DayRow,
    EntryRow,
    ReversalItemRow,
    ReversalRow,
    WriterRow,
  ],
  queues: [REVERSALS],
};

@Module({
  imports: [
    CampaignModule,
    CatalogModule,
    DuckDbModule,
    EventsModule,
    JobsModule,
    RuntimeModule,
    StorageModule,
  ],
  controllers: [SpendsController, ReversalsController, StatementController],
  providers: [
    AdvertiserLedger,
    Reconciliations,
    Bookkeeper,
    ChargeCatalog,
    BudgetReader,
    ChargeCompactor,
    ChargeRebuilder,
    ChargeRecorder,
    ChargeStore,
    EntryOutbox,
    Finality,
    RepeatFinder,
    ReversalService,
    ReversalWorker,
    SpendLookupService,
    StatementService,
  ],
  exports: [
    AdvertiserLedger,
    ChargeRebuilder,
    ChargeRecorder,
    Reconciliations,
    Bookkeeper,
    BudgetReader,
    EntryOutbox,
  ],
})
export class LedgerModule {}
