import { HttpCode, applyDecorators } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiExtension, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';
import {
  FORBIDDEN,
  INVALID_REQUEST,
  type ProblemType,
  TOO_LARGE,
  UNAVAILABLE,
  UNSUPPORTED_MEDIA_TYPE,
} from '#core';
import { BODY_TIMEOUT, OVERLOADED, UNAUTHORIZED, problemResponse } from './problems.js';
import { RouteArguments } from './route-arguments.js';

export const BODY_BYTES = { ordinary: 64 * 1024, batch: 4 * 1024 * 1024 } as const;

export interface RoutePolicy<Scope extends string = string> {
  /** Any one of these scopes lets a key in. */
  readonly scopes: readonly Scope[] | 'public';
  /** The size of the JSON body. A `streamed` body is left for the route to read. */
  readonly body?: keyof typeof BODY_BYTES | 'streamed';
  /** The field of a JSON body whose number, if no float holds it exactly, arrives as text and is not refused. */
  readonly decimalKey?: string;
  /** For a route whose query another party writes. Otherwise an unknown parameter is refused. */
  readonly takesAnyQuery?: boolean;
  /** Answered by workers too, and under any load. */
  readonly operational?: boolean;
  /** Logged only when it fails. */
  readonly hot?: boolean;
}

export interface OperationSpec<Scope extends string = string> extends RoutePolicy<Scope> {
  readonly summary: string;
  readonly description?: string;
  /** What a success holds: a schema for JSON, a media type for anything else, or nothing for 204. */
  readonly answers?: z.ZodType | `text/${string}`;
  /** The usual status of a success first. */
  readonly statuses?: readonly number[];
  readonly problems?: readonly ProblemType[];
  /** Whether clients may send the same request again when its outcome is unknown. By default, all but a POST. */
  readonly idempotent?: boolean;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    policy?: RoutePolicy;
    arguments?: RouteArguments;
  }
}

/** Declares a route's access rule and its documentation together. A route without it is refused to everyone. */
export function declareOperation<Scope extends string>(spec: OperationSpec<Scope>): MethodDecorator {
  const {
    summary,
    description,
    answers,
    scopes,
    body,
    statuses = [answers === undefined ? 204 : 200],
  } = spec;
  const problems = [
    INVALID_REQUEST,
    ...(spec.operational ? [] : [UNAVAILABLE, OVERLOADED]),
    ...(scopes === 'public' ? [] : [UNAUTHORIZED, FORBIDDEN]),
    ...(body === undefined ? [] : [BODY_TIMEOUT, TOO_LARGE, UNSUPPORTED_MEDIA_TYPE]),
    ...(spec.problems ?? []),
  ];
  const access =
    scopes === 'public' ? 'Needs no key.' : `Scope: ${scopes.map((scope) => `\`${scope}\``).join(' or ')}.`;
  const configure: MethodDecorator = (controller, method, descriptor) =>
    RouteConfig({ policy: spec, arguments: new RouteArguments(controller, method) })(
      controller,
      method,
      descriptor,
    );
  return applyDecorators(
    configure,
    HttpCode(statuses[0] ?? 200),
    ApiOperation({
      summary,
      description: description === undefined ? access : `${description}\n\n${access}`,
    }),
    ...(scopes === 'public' ? [] : [ApiBearerAuth()]),
    ...(spec.idempotent === undefined ? [] : [ApiExtension('x-idempotent', spec.idempotent)]),
    ...statuses.map((status) => successResponse(status, answers)),
    ...[...Map.groupBy(problems, ({ status }) => status)].map(([status, types]) =>
      ApiResponse({ status, ...problemResponse(types) }),
    ),
  );
}

function successResponse(status: number, answers: OperationSpec['answers']): MethodDecorator {
  const description = status === 201 ? 'Created' : status === 202 ? 'Accepted' : 'Success';
  if (typeof answers !== 'string')
    return ApiResponse({ status, description, ...(answers && { standardSchema: answers }) });
  return ApiResponse({ status, description, content: { [answers]: { schema: { type: 'string' } } } });
}
