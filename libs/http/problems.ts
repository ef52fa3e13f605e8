import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { ApiResponseOptions, SchemaObject } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import {
  NOT_FOUND,
  Problem,
  ProblemType,
  UNAVAILABLE,
  UNSUPPORTED_MEDIA_TYPE,
  errorMessage,
  invalidField,
} from '#core';
import { Log, isOutage } from '#runtime';

export const UNAUTHORIZED = new ProblemType(
  401,
  'unauthorized',
  'The key is missing, unknown, expired or revoked',
);
export const OVERLOADED = new ProblemType(503, 'overloaded', 'This instance has too much to do');
export const BODY_TIMEOUT = new ProblemType(408, 'body_timeout', 'The body stopped arriving');
const INTERNAL_ERROR = new ProblemType(500, 'internal_error', 'Something went wrong in Endcap');

const PROBLEM_JSON = 'application/problem+json';

export const PROBLEM_SCHEMA: SchemaObject = {
  type: 'object',
  required: ['status', 'code', 'title', 'detail'],
  properties: {
    status: { type: 'integer' },
    code: { type: 'string', description: 'Stable: the field to branch on.' },
    title: { type: 'string' },
    detail: { type: 'string' },
    requestId: { type: 'string' },
    errors: {
      type: 'array',
      description: 'With `invalid_request`.',
      items: {
        type: 'object',
        required: ['path', 'message'],
        properties: { path: { type: 'string' }, message: { type: 'string' } },
      },
    },
  },
};

/** The OpenAPI response for problem types that share a status. */
export function problemResponse(types: readonly ProblemType[]): ApiResponseOptions {
  const example = types.map(({ status, code, title }) => ({ status, code, title, detail: title }))[0];
  return {
    description: types.map(({ code, title }) => `\`${code}\`: ${title}.`).join(' '),
    content: { [PROBLEM_JSON]: { schema: { $ref: '#/components/schemas/Problem' }, example } },
  };
}

export function sendProblem(reply: FastifyReply, { type, message, extensions }: Problem): void {
  const { status, code, title } = type;
  if (status === 429 || status === 503) reply.header('retry-after', status === 429 ? '10' : '1');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 408) reply.header('connection', 'close');
  const requestId = reply.request.id;
  reply
    .status(status)
    .header('x-request-id', requestId)
    .type(PROBLEM_JSON)
    .send(
      JSON.stringify({ type: 'about:blank', status, code, title, detail: message, ...extensions, requestId }),
    );
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const problem = toProblem(error);
    if (problem.type === INTERNAL_ERROR)
      this.log.error({ requestId: reply.request.id, err: error }, 'request failed');
    sendProblem(reply, problem);
  }
}

function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (isOutage(error)) {
    const { code, name } = error as { code?: string; name: string };
    return UNAVAILABLE.because(`A store failed (${code ?? name}). Repeat the request.`);
  }
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === 404) return NOT_FOUND.because('There is no such route. /docs lists them.');
  if (status === 415) return UNSUPPORTED_MEDIA_TYPE.because('The Content-Type header cannot be read.');
  if (status !== undefined && status < 500) return invalidField('', errorMessage(error).slice(0, 200));
  return INTERNAL_ERROR.because('The log holds the cause, under this request id.');
}
