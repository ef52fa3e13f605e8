import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry, collectDefaultMetrics } from 'prom-client';

/** Makes Prometheus metrics. Label values come from small fixed sets: never an id. */
@Injectable()
export class Metrics {
  private readonly registry = new Registry();

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: `endcap_${name}`, help, labelNames, registers: [this.registry] });
  }

  gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: `endcap_${name}`, help, labelNames, registers: [this.registry] });
  }

  /** A gauge that is read from memory at each scrape. */
  observedGauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: `endcap_${name}`,
      help,
      registers: [],
      collect: () => gauge.set(read()),
    });
    this.registry.registerMetric(gauge);
  }

  /** A counter for hot paths, which keep plain numbers for it to read at each scrape. */
  observedCounter(
    name: string,
    help: string,
    label: string,
    read: () => Readonly<Record<string, number>>,
  ): void {
    const collect = (): void => {
      counter.reset();
      for (const [value, count] of Object.entries(read())) counter.inc({ [label]: value }, count);
    };
    const counter: Counter = new Counter({
      name: `endcap_${name}`,
      help,
      labelNames: [label],
      registers: [this.registry],
      collect,
    });
  }

  histogram(name: string, help: string, buckets: number[], labelNames: string[] = []): Histogram {
    return new Histogram({ name: `endcap_${name}`, help, buckets, labelNames, registers: [this.registry] });
  }

  render(): Promise<string> {
    return this.registry.metrics();
  }
}
