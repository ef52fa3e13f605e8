import type { IncomingMessage } from 'node:http';
import type { FastifyRequest } from 'fastify';
import { TOO_LARGE, UNSUPPORTED_MEDIA_TYPE, invalidField } from '#core';
import { parseJsonBody } from './json-body.js';
import { BODY_BYTES } from './operation.js';
import { OVERLOADED } from './problems.js';

/** Bodies that all the requests under way may hold together. Parsed, they take a few times as much. */
const MAX_BYTES_IN_FLIGHT = 64 * 1024 * 1024;
const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i;

type Done = (error: Error | null, body?: unknown) => void;

/** The one parser of request bodies: JSON within the route's limit and the instance's, or nothing. */
export class BodyReader {
  private bytesInFlight = 0;

  read(request: FastifyRequest, payload: IncomingMessage, done: Done): void {
    const size = request.routeOptions.config.policy?.body;
    if (size === undefined || size === 'streamed') return done(null);
    const maxBytes = BODY_BYTES[size];
    const tooLarge = (): Error => TOO_LARGE.because(`The body may be at most ${maxBytes} bytes.`);
    const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = request.headers;
    if (!JSON_TYPE.test(type) || encoding !== 'identity') {
      return done(
        UNSUPPORTED_MEDIA_TYPE.because('Send uncompressed JSON, with "Content-Type: application/json".'),
      );
    }
    if (Number(request.headers['content-length']) > maxBytes) return done(tooLarge());

    const chunks: Buffer[] = [];
    let bytes = 0;
    const finish: Done = (error, body) => {
      payload.off('data', onData).off('end', onEnd).off('error', onError);
      done(error, body);
    };
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      request.bodyBytes = bytes;
      this.bytesInFlight += chunk.length;
      if (bytes > maxBytes) finish(tooLarge());
      else if (this.bytesInFlight > MAX_BYTES_IN_FLIGHT)
        finish(OVERLOADED.because('Too many large bodies at once.'));
    };
    const onError = (): void => finish(invalidField('', 'The body was cut short.'));
    const onEnd = (): void => {
      let body: unknown;
      try {
        body =
          bytes === 0
            ? undefined
            : parseJsonBody(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
      } catch (problem) {
        return finish(problem as Error);
      }
      finish(null, body);
    };
    payload.on('data', onData).on('end', onEnd).on('error', onError);
  }

  release(request: FastifyRequest): void {
    this.bytesInFlight -= request.bodyBytes;
  }
}

declare module 'fastify' {
  interface FastifyRequest {
    bodyBytes: number;
  }
}
