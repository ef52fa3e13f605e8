import type { IncomingMessage } from 'node:http';
import type { FastifyRequest } from 'fastify';
import { Problem, TOO_LARGE, UNSUPPORTED_MEDIA_TYPE, invalidField } from '#core';
import { parseJsonBody } from './json-body.js';
import { BODY_BYTES } from './operation.js';
import { OVERLOADED } from './problems.js';
import { SharedLimit } from './shared-limit.js';
import { type Patience, StallWatch } from './stall-watch.js';

/** What the bodies under way may hold together, beyond the ordinary size of each. Parsed, they take a few times as much. */
const MAX_LARGE_BYTES = 64 * 1024 * 1024;
const MAX_UPLOADS = 32;
const JSON_PATIENCE: Patience = { silence: 10, total: 120 };
/** An upload has more to lose. The server's own timeout limits its total. */
const UPLOAD_PATIENCE: Patience = { silence: 20, total: Infinity };
const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i;

type Done<Body = unknown> = (error: Error | null, body?: Body) => void;

/** The one parser of request bodies: JSON within the route's limit and the key's share of the instance, or nothing. */
export class BodyReader {
  private readonly stalls = new StallWatch();
  private readonly largeBytes = new SharedLimit(MAX_LARGE_BYTES);
  private readonly uploads = new SharedLimit(MAX_UPLOADS);
  /** A body that is still arriving holds one of the instance's requests, however small it is. */
  private readonly arriving: SharedLimit;

  constructor(maxRequests: number) {
    // At least 2, of which a key may have one.
    this.arriving = new SharedLimit(Math.max(2, maxRequests));
  }

  read(request: FastifyRequest, payload: IncomingMessage, done: Done): void {
    const { body: size, decimalKey } = request.routeOptions.config.policy ?? {};
    if (size === undefined) return done(null);
    // Its `close` has passed, so nothing would give back what it took.
    if (payload.destroyed) return done(cutShort());
    if (size === 'streamed') return this.admitUpload(request, payload, done);
    const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = request.headers;
    if (!JSON_TYPE.test(type) || encoding !== 'identity') {
      return done(
        UNSUPPORTED_MEDIA_TYPE.because('Send uncompressed JSON, with "Content-Type: application/json".'),
      );
    }
    const length = Number(request.headers['content-length']);
    if (length > BODY_BYTES[size]) return done(tooLarge(BODY_BYTES[size]));
    const parse: Done<Buffer> = (error, bytes) => {
      if (error !== null || bytes === undefined || bytes.length === 0) return done(error);
      let body: unknown;
      try {
        body = parseJsonBody(bytes, decimalKey);
      } catch (problem) {
        return done(problem as Error);
      }
      done(null, body);
    };
    // Nearly every small body comes in the same packet as its headers, and is there by the next tick. Reading it at once
    // spares it the listeners and the limits that a body on its way needs.
    process.nextTick(() => {
      if (payload.destroyed) done(cutShort());
      else if (length > 0 && length <= BODY_BYTES.ordinary && payload.readableLength === length)
        parse(null, payload.read() as Buffer);
      else this.awaitBytes(request, payload, BODY_BYTES[size], parse);
    });
  }

  private admitUpload(request: FastifyRequest, payload: IncomingMessage, done: Done): void {
    const key = keyOf(request);
    if (!this.uploads.take(key, 1)) return done(OVERLOADED.because('Too many uploads at once.'));
    this.stalls.add(payload, UPLOAD_PATIENCE);
    request.releaseBody = () => {
      this.stalls.delete(payload);
      this.uploads.release(key, 1);
    };
    done(null);
  }

  private awaitBytes(
    request: FastifyRequest,
    payload: IncomingMessage,
    maxBytes: number,
    done: Done<Buffer>,
  ): void {
    const key = keyOf(request);
    if (!this.arriving.take(key, 1)) return done(OVERLOADED.because('Too many bodies are still arriving.'));
    this.stalls.add(payload, JSON_PATIENCE);
    const chunks: Buffer[] = [];
    let bytes = 0;
    let largeBytes = 0;
    const finish: Done<Buffer> = (error, body) => {
      payload.off('data', onData).off('end', onEnd).off('error', onError);
      this.stalls.delete(payload);
      this.arriving.release(key, 1);
      // The request keeps this scope until it is answered.
      chunks.length = 0;
      done(error, body);
    };
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBytes) return finish(tooLarge(maxBytes));
      const more = bytes - BODY_BYTES.ordinary - largeBytes;
      if (more <= 0) return;
      if (!this.largeBytes.take(key, more))
        return finish(OVERLOADED.because('Too many large bodies at once.'));
      largeBytes += more;
      request.releaseBody ??= () => this.largeBytes.release(key, largeBytes);
    };
    const onError = (error: Error): void => finish(error instanceof Problem ? error : cutShort());
    const onEnd = (): void => finish(null, Buffer.concat(chunks));
    payload.on('data', onData).on('end', onEnd).on('error', onError);
  }
}

/** It has been checked by now. */
function keyOf({ headers: { authorization = '' } }: FastifyRequest): string {
  return authorization.slice(authorization.lastIndexOf(' ') + 1);
}

function tooLarge(maxBytes: number): Problem {
  return TOO_LARGE.because(`The body may be at most ${maxBytes} bytes.`);
}

function cutShort(): Problem {
  return invalidField('', 'The body was cut short.');
}

declare module 'fastify' {
  interface FastifyRequest {
    /** Gives back what the body holds of the instance's limits, once the request has ended. */
    releaseBody: (() => void) | null;
  }
}
