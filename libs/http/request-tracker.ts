import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Counter, Histogram } from 'prom-client';
import { NOT_FOUND } from '#core';
import { Log, Metrics, Settings } from '#runtime';
import { BodyReader } from './body-reader.js';
import { OVERLOADED, sendProblem } from './problems.js';

const LATENCY_BUCKETS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5];

/** What happens around every request: admission by role and load, then its metrics and its log line. */
@Injectable()
export class RequestTracker {
  /** Set at the first signal: readiness fails, and connections are closed after their answer. */
  draining = false;
  private inFlight = 0;
  private lastFailureLoggedAt = -Infinity;
  private readonly bodies: BodyReader;
  private readonly seconds: Histogram;
  private readonly shed: Counter;

  constructor(
    private readonly settings: Settings,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.bodies = new BodyReader(settings.maxRequests);
    this.seconds = metrics.histogram('http_request_seconds', 'Time to answer.', LATENCY_BUCKETS, [
      'route',
      'status',
    ]);
    this.shed = metrics.counter('http_shed_total', 'Requests refused because too many were under way.');
  }

  install(server: FastifyInstance): void {
    server.decorateRequest('releaseBody', null);
    server.removeAllContentTypeParsers();
    // Fastify remembers which parser a type has only if the type is named.
    for (const type of ['application/json', '*'])
      server.addContentTypeParser(type, (request, payload, done) => this.bodies.read(request, payload, done));
    server.addHook('onRequest', (request, reply, next) => {
      if (this.admit(request, reply)) next();
    });
  }

  private admit(request: FastifyRequest, reply: FastifyReply): boolean {
    const { url, config } = request.routeOptions;
    const startedAt = performance.now();
    this.inFlight++;
    // Unlike Fastify's onResponse, `close` also comes when the client has gone away.
    reply.raw.on('close', () => {
      this.inFlight--;
      request.releaseBody?.();
      // The pattern, never the URL, which may hold a user id.
      const route = url === undefined ? 'unknown' : `${request.method} ${url}`;
      this.record(
        request.id,
        route,
        reply.statusCode,
        performance.now() - startedAt,
        config.policy?.hot === true,
      );
    });
    reply.header('x-request-id', request.id);
    if (this.draining) reply.header('connection', 'close');
    if (config.policy?.operational) return true;
    if (!this.settings.servesApi) {
      sendProblem(reply, NOT_FOUND.because('This instance is a worker: it answers only health and metrics.'));
      return false;
    }
    if (this.inFlight <= this.settings.maxRequests) return true;
    this.shed.inc();
    sendProblem(reply, OVERLOADED.because(`More than ${this.settings.maxRequests} requests are under way.`));
    return false;
  }

  private record(requestId: string, route: string, status: number, elapsedMs: number, hot: boolean): void {
    this.seconds.observe({ route, status }, elapsedMs / 1000);
    if (hot) {
      // In an outage a hot route fails thousands of times a second. The metric counts them all.
      if (status < 500 || performance.now() - this.lastFailureLoggedAt < 1000) return;
      this.lastFailureLoggedAt = performance.now();
    }
    this.log[status >= 500 ? 'warn' : 'info'](
      { requestId, route, status, ms: Math.round(elapsedMs) },
      'request',
    );
  }
}
