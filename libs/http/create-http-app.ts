import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { ArgumentMetadata, DynamicModule, PipeTransform } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import type { z } from 'zod';
import { HOUR_MS, invalidField, validate } from '#core';
import { Log } from '#runtime';
import { ProblemFilter, sendProblem } from './problems.js';
import { checkQuery } from './query-parameters.js';
import { RequestTracker } from './request-tracker.js';

/** Checks each argument against the `schema` of its decorator. */
const validationPipe: PipeTransform = {
  transform: (value: unknown, { schema, data }: ArgumentMetadata) =>
    schema === undefined ? value : validate(schema as z.ZodType, value, data),
};

export function createAdapter(): FastifyAdapter {
  const instance = randomBytes(6).toString('hex');
  let requests = 0;
  return new FastifyAdapter({
    skipMiddie: true,
    // 128 characters of four bytes each, percent-encoded.
    routerOptions: { maxParamLength: 128 * 12 },
    // Long enough for the largest upload on a slow line.
    requestTimeout: HOUR_MS,
    return503OnClosing: false,
    genReqId: ({ headers }: IncomingMessage) => {
      const given = headers['x-request-id'];
      return typeof given === 'string' && /^[\w.:=-]{1,128}$/.test(given)
        ? given
        : `${instance}-${++requests}`;
    },
    frameworkErrors: (_error: Error, _request: unknown, reply: FastifyReply) =>
      sendProblem(
        reply,
        invalidField('', 'The URL is not validly percent-encoded, or a part of it is too long.'),
      ),
  });
}

export async function createHttpApp(root: DynamicModule): Promise<NestFastifyApplication> {
  const app = await NestFactory.create<NestFastifyApplication>(root, createAdapter(), {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  app.useGlobalPipes(validationPipe);
  app.useGlobalFilters(new ProblemFilter(app.get(Log)));
  const server = app.getHttpAdapter().getInstance();
  app.get(RequestTracker).install(server);
  // After the key is checked, and before the body is read.
  server.addHook('preParsing', checkQuery);
  return app;
}
