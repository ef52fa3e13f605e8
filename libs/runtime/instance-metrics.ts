import { Injectable } from '@nestjs/common';
import { Metrics } from './metrics.js';
import { packageVersion } from './package-root.js';
import { Settings } from './settings.js';

/** What alert rules need to know about an instance. */
@Injectable()
export class InstanceMetrics {
  constructor(metrics: Metrics, { role, resourcePrefix, flushMs }: Settings) {
    metrics
      .gauge('instance_info', 'Always 1. The labels describe the instance.', ['prefix', 'role', 'version'])
      .set({ prefix: resourcePrefix, role, version: packageVersion() }, 1);
    metrics.gauge('flush_interval_seconds', 'The setting ENDCAP_FLUSH_SECONDS.').set(flushMs / 1000);
  }
}
