import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { invalidField } from '#core';
import { sendProblem } from './problems.js';

/** The keys of the schema on a controller method's `@Query`. A method without one takes no parameters. */
export function queryNamesOf(controller: object, method: string | symbol): Set<string> {
  const args = (Reflect.getMetadata(ROUTE_ARGS_METADATA, controller.constructor, method) ?? {}) as Record<
    string,
    { schema?: z.ZodObject }
  >;
  const query = Object.entries(args).find(([key]) => key.startsWith(`${RouteParamtypes.QUERY}:`));
  return new Set(Object.keys(query?.[1].schema?.shape ?? {}));
}

/** Refuses a parameter that the route does not take, so that a `dryRun` that would be ignored cannot pass for a real run. */
export function checkQuery(
  request: FastifyRequest,
  reply: FastifyReply,
  _payload: unknown,
  next: () => void,
): void {
  const query = request.query as Record<string, unknown>;
  for (const name in query) {
    if (request.routeOptions.config.queryNames?.has(name) === false)
      return sendProblem(
        reply,
        invalidField(name.slice(0, 200), 'is not a known query parameter of this route'),
      );
    // Forms send `?state=&cursor=` for no value. Only reads get this: an empty `dryRun` must not mean no.
    if (query[name] === '' && request.method === 'GET') query[name] = undefined;
  }
  next();
}
