import { type ExecutionContext, Param, createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { idParamSchema } from '#core';

/** A segment of the path that holds an id. */
export function IdParam(name: string, example: string = 'u1'): ParameterDecorator {
  return Param(name, { schema: idParamSchema.meta({ example }) });
}

/** A request body that has not been read, with what its headers say of it. */
export interface BodyStream {
  readonly contentType: string | undefined;
  readonly contentEncoding: string | undefined;
  readonly declaredBytes: number | undefined;
  readonly content: AsyncIterable<Buffer>;
}

/** The body of a route whose policy says `streamed`. */
export const StreamedBody = createParamDecorator((_: unknown, context: ExecutionContext): BodyStream => {
  const { headers, raw } = context.switchToHttp().getRequest<FastifyRequest>();
  return {
    contentType: headers['content-type'],
    contentEncoding: headers['content-encoding'],
    declaredBytes: headers['content-length'] === undefined ? undefined : Number(headers['content-length']),
    // The socket must outlive a refusal, to carry it.
    content: raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>,
  };
});
