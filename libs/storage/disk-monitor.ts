import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { DataFolder, Metrics, TaskRunner } from '#runtime';
import { Ballast } from './ballast.js';
import { DiskReserve } from './disk-reserve.js';

/** Reports the data folder's disk, keeps its ballast, and makes the cache give way as the journal and the databases grow. */
@Injectable()
export class DiskMonitor implements OnApplicationBootstrap {
  private readonly ballast: Ballast;
  private readonly free: Gauge;
  private readonly reserved: Gauge;

  constructor(
    private readonly reserve: DiskReserve,
    private readonly tasks: TaskRunner,
    dataFolder: DataFolder,
    metrics: Metrics,
  ) {
    this.ballast = new Ballast(dataFolder, reserve);
    this.free = metrics.gauge('disk_free_bytes', "Free space on the data folder's volume.");
    this.reserved = metrics.gauge(
      'disk_reserve_bytes',
      'Free space that only the journal and the databases may use.',
    );
  }

  onApplicationBootstrap(): void {
    this.tasks.every({ name: 'watch-disk', intervalMs: 1000 }, async () => {
      const { freeBytes, reserveBytes } = await this.reserve.usage();
      this.free.set(freeBytes);
      this.reserved.set(reserveBytes);
      // Its failure is the log's line about a full disk.
      await this.reserve.assertRoom();
      await this.ballast.restore();
    });
  }
}
