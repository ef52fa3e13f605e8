import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { invalidField, validate } from '#core';
import { sendProblem } from './problems.js';

const SOURCES: Readonly<Record<string, Argument['source']>> = {
  [RouteParamtypes.BODY]: 'body',
  [RouteParamtypes.QUERY]: 'query',
  [RouteParamtypes.PARAM]: 'params',
};

interface Argument {
  readonly source: 'body' | 'query' | 'params';
  /** The one field of the source that it takes, if not the whole. */
  readonly field: string | undefined;
  readonly schema: z.ZodType;
}

/** What a controller method takes from a request, by the `schema` of each `@Body`, `@Query` and `@Param`. */
export class RouteArguments {
  private known:
    { readonly list: readonly Argument[]; readonly query: ReadonlyMap<string, z.ZodType> } | undefined;

  constructor(
    private readonly controller: object,
    private readonly method: string | symbol,
  ) {}

  takesQueryParameter(name: string): boolean {
    return (this.known ??= this.read()).query.has(name);
  }

  /** Whether the query parameter takes one value, and not a list. */
  takesOnlyOne(name: string): boolean {
    const schema = (this.known ??= this.read()).query.get(name);
    if (schema === undefined) return false;
    return z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }).type !== 'array';
  }

  /** Replaces each with what its schema makes of it, or throws 400 for the first that is invalid. */
  validate(request: FastifyRequest): void {
    for (const { source, field, schema } of (this.known ??= this.read()).list) {
      const fields = request[source] as Record<string, unknown>;
      if (field === undefined) request[source] = validate(schema, fields);
      else fields[field] = validate(schema, fields[field], field);
    }
  }

  /** At the first request, so that a route which is never called costs no compiling. */
  private read(): NonNullable<RouteArguments['known']> {
    const declared = Object.entries(
      (Reflect.getMetadata(ROUTE_ARGS_METADATA, this.controller.constructor, this.method) ?? {}) as Record<
        string,
        { index: number; data?: string; schema?: z.ZodType }
      >,
    ).sort(([, first], [, second]) => first.index - second.index);
    const list: Argument[] = [];
    const query = new Map<string, z.ZodType>();
    for (const [key, { data: field, schema }] of declared) {
      const source = SOURCES[key.split(':')[0] ?? ''];
      if (source === undefined || schema === undefined) continue;
      // A compiled schema gives the same results several times faster.
      list.push({ source, field, schema: z.compile(schema) });
      if (source === 'query')
        for (const [name, parameter] of Object.entries(
          (schema as z.ZodObject<Record<string, z.ZodType>>).shape,
        ))
          query.set(name, parameter);
    }
    return { list, query };
  }
}

/** The one validation of every route. It is a hook of Fastify's, since a pipe of Nest's costs each request several promises. */
export function validateArguments(request: FastifyRequest, reply: FastifyReply, next: () => void): void {
  const params = request.params as Record<string, string>;
  // Fastify takes an empty segment of the path for a parameter.
  for (const name in params)
    if (params[name] === '' && name !== '*' && !request.is404) return reply.callNotFound();
  request.routeOptions.config.arguments?.validate(request);
  next();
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
    const { policy, arguments: declared } = request.routeOptions.config;
    if (declared?.takesQueryParameter(name) === false && !policy?.takesAnyQuery)
      return sendProblem(
        reply,
        invalidField(name.slice(0, 200), 'is not a known query parameter of this route'),
      );
    if (Array.isArray(query[name]) && declared?.takesOnlyOne(name))
      return sendProblem(reply, invalidField(name, 'can be given only once'));
    // Forms send `?state=&cursor=` for no value. Only reads get this: an empty `dryRun` must not mean no.
    if (query[name] === '' && request.method === 'GET') query[name] = undefined;
  }
  next();
}
