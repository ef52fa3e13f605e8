import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Tinypool } from 'tinypool';
import { chunk } from '#core';
import { type Workload, analyticsThreads } from '#duckdb';
import { Log, Settings } from '#runtime';
import type * as tasks from './scan/tasks.js';

export type Tasks = typeof tasks;
export type TaskOf<Name extends keyof Tasks> = Parameters<Tasks[Name]>[0];

const IDLE_MS = 60_000;
/** Each pool's share of the analytics memory. It can overlap DuckDB's share, since DuckDB needs little while scanners work. */
const MEMORY_SHARE = 0.25;

/** Child processes that read the event index. Aborting a task kills its process. */
export class Scanners {
  readonly count: number;
  /** What each process may use. */
  readonly memoryBytes: number;
  private readonly pool: Tinypool;

  constructor(settings: Settings, log: Log) {
    this.count = analyticsThreads(settings);
    this.memoryBytes = (settings.analyticsMemoryMb * 2 ** 20 * MEMORY_SHARE) / this.count;
    this.pool = new Tinypool({
      filename: new URL('./scan/scanner-main.js', import.meta.url).href,
      runtime: 'child_process',
      minThreads: 0,
      maxThreads: this.count,
      idleTimeout: IDLE_MS,
      execArgv: [],
      // Keys and credentials are none of their business.
      env: {},
    });
    this.pool.on('error', (err: unknown) => log.warn({ err }, 'an idle scanner process died'));
  }

  async run<Name extends keyof Tasks>(
    name: Name,
    task: TaskOf<Name>,
    signal: AbortSignal,
  ): Promise<ReturnType<Tasks[Name]>> {
    try {
      // The task gets a signal of its own, since the pool never takes its listener off.
      return (await this.pool.run(task, { name, signal: AbortSignal.any([signal]) })) as ReturnType<
        Tasks[Name]
      >;
    } catch (error) {
      signal.throwIfAborted();
      // An error arrives from another process as a plain object.
      throw Object.assign(new Error(), error);
    }
  }

  /** Deals the items out in runs, one for each process. */
  shareOut<Item>(items: readonly Item[]): Item[][] {
    return chunk(items, Math.ceil(items.length / this.count));
  }

  stop(): Promise<void> {
    return this.pool.destroy();
  }
}

/** There are two pools, so that a caller who is waiting never queues behind a report or the indexer. */
@Injectable()
export class ScannerPools implements OnApplicationShutdown {
  private readonly direct: Scanners;
  private readonly background: Scanners;

  constructor(settings: Settings, log: Log) {
    this.direct = new Scanners(settings, log);
    this.background = new Scanners(settings, log);
  }

  of(workload: Workload): Scanners {
    return workload === 'direct' ? this.direct : this.background;
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.direct.stop(), this.background.stop()]);
  }
}
