import { type ExecutionContext, createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Scope } from './scopes.js';

/** The holder of the request's key. */
export interface Caller {
  readonly user: string;
  readonly scopes: readonly Scope[];
}

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller | null;
  }
}

export const CurrentCaller = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<FastifyRequest>().caller,
);

export function hasAnyScope(caller: Caller, scopes: readonly string[]): boolean {
  return caller.scopes.some((scope) => scope === 'admin' || scopes.includes(scope));
}

/** The user of the request's key, for the change log. */
export const Actor = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<FastifyRequest>().caller?.user,
);
