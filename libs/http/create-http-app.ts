import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { HOUR_MS, invalidField } from '#core';
import { Log } from '#runtime';
import { ProblemFilter, sendProblem } from './problems.js';
import { RequestTracker } from './request-tracker.js';
import { checkQuery, validateArguments } from './route-arguments.js';

/** Leaves out the hook behind Nest's `setOnResponseHook`, which Endcap never calls, and which costs each request two listeners. */
class LeanAdapter extends FastifyAdapter {
  override setInstance<Instance>(instance: Instance): void {
    const server = instance as { addHook(name: string, hook: unknown): unknown };
    // oxlint-disable-next-line typescript/unbound-method
    const { addHook } = server;
    server.addHook = function (name, hook) {
      if (name !== 'onResponse') return addHook.call(this, name, hook);
      // It is the last hook of the adapter's constructor.
      return Object.assign(this, { addHook });
    };
    super.setInstance(instance);
  }
}

export function createAdapter(): FastifyAdapter {
  const instance = randomBytes(6).toString('hex');
  let requests = 0;
  return new LeanAdapter({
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
  app.useGlobalFilters(new ProblemFilter(app.get(Log)));
  const server = app.getHttpAdapter().getInstance();
  app.get(RequestTracker).install(server);
  // After the key is checked, and before the body is read.
  server.addHook('preParsing', checkQuery);
  server.addHook('preValidation', validateArguments);
  return app;
}
