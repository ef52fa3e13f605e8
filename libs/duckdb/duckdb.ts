import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Injectable, Module, type OnApplicationShutdown } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import { NICENESS, Settings, runInTurn } from '#runtime';
import { DiskReserve, ScratchSpace, StorageModule } from '#storage';
import { DiskBoundEngine } from './disk-bound-engine.js';
import type { Engine, Session } from './engine.js';

/** How many cores one piece of analytics work may use: as set, or else all of them up to `maxByDefault`. */
export function analyticsThreads(settings: Settings, maxByDefault: number = 8): number {
  return settings.analyticsThreads ?? Math.min(availableParallelism(), maxByDefault);
}

export type Workload =
  'direct' | 'report' | 'import' | 'compaction' | 'ingest' | 'activity' | 'ledger' | 'lookup' | 'upgrade';

/** DuckDB, kept out of the service's process and within a memory cap. Work waits only for others of its workload. */
@Injectable()
export class DuckDb implements OnApplicationShutdown {
  private readonly workloads: Record<Workload, { readonly engine: Engine; readonly slots: LimitFunction }>;

  constructor(settings: Settings, scratch: ScratchSpace, reserve: DiskReserve) {
    const engine = (name: string, memoryShare: number, threads: number, niceness: number): Engine =>
      new DiskBoundEngine(name, reserve, {
        memoryMb: Math.floor(settings.analyticsMemoryMb * memoryShare),
        threads,
        niceness,
        spillFolder: join(scratch.root, `spill-${name}`),
      });
    // Three processes, so that a report can neither starve nor crash ingestion and imports.
    const query = engine('query', 0.675, analyticsThreads(settings), NICENESS.analytics);
    const bulk = engine('bulk', 0.2, analyticsThreads(settings, 2), NICENESS.analytics);
    const ingest = engine('ingest', 0.125, analyticsThreads(settings, 2), NICENESS.ingestion);
    this.workloads = {
      direct: { engine: query, slots: pLimit(2) },
      report: { engine: query, slots: pLimit(1) },
      import: { engine: bulk, slots: pLimit(1) },
      compaction: { engine: bulk, slots: pLimit(1) },
      upgrade: { engine: bulk, slots: pLimit(2) },
      ingest: { engine: ingest, slots: pLimit(1) },
      activity: { engine: ingest, slots: pLimit(1) },
      ledger: { engine: ingest, slots: pLimit(1) },
      lookup: { engine: ingest, slots: pLimit(2) },
    };
  }

  waiting(workload: Workload): number {
    return this.workloads[workload].slots.pendingCount;
  }

  /** When `signal` aborts, work that still waits for its turn rejects at once. */
  run<Result>(
    workload: Workload,
    signal: AbortSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    const { engine, slots } = this.workloads[workload];
    return runInTurn(slots, signal, () => engine.withSession(signal, work));
  }

  onApplicationShutdown(): void {
    for (const { engine } of Object.values(this.workloads)) engine.stop();
  }
}

@Module({ imports: [StorageModule], providers: [DuckDb], exports: [DuckDb] })
export class DuckDbModule {}
