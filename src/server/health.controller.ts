import { Controller, Get, Header } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { ProblemType } from '#core';
import { RequestTracker } from '#http';
import { Metrics } from '#runtime';
import { Operation } from '../access/index.js';

const SHUTTING_DOWN = new ProblemType(503, 'shutting_down', 'This instance is shutting down');
const healthSchema = z.object({ status: z.literal('ok') });
type Health = z.infer<typeof healthSchema>;

@ApiTags('Operations')
@Controller()
export class HealthController {
  constructor(
    private readonly requests: RequestTracker,
    private readonly metrics: Metrics,
  ) {}

  @Get('health/live')
  @Operation({
    summary: 'Whether the process answers',
    scopes: 'public',
    operational: true,
    hot: true,
    answers: healthSchema,
  })
  live(): Health {
    return { status: 'ok' };
  }

  @Get('health/ready')
  @Operation({
    summary: 'Whether to send this instance traffic',
    description:
      'A store outage leaves it ready: every instance would fail at once, and each still serves what it can.',
    scopes: 'public',
    operational: true,
    hot: true,
    answers: healthSchema,
    problems: [SHUTTING_DOWN],
  })
  ready(): Health {
    if (this.requests.draining) throw SHUTTING_DOWN.because('Send requests to another instance.');
    return { status: 'ok' };
  }

  @Get('metrics')
  @Header('content-type', 'text/plain; version=0.0.4; charset=utf-8')
  @Operation({
    summary: 'Prometheus metrics',
    scopes: ['metrics'],
    operational: true,
    hot: true,
    answers: 'text/plain',
  })
  readMetrics(): Promise<string> {
    return this.metrics.render();
  }
}
