import { hash } from 'node:crypto';
import { type ExecutionContext, createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Scope } from './scopes.js';

/** The holder of the request's key, or the member who is signed in. */
export interface Caller {
  readonly user: string;
  readonly scopes: readonly Scope[];
  /** Null for the shop's own. */
  readonly advertiserId: string | null;
  /** Who owns the caller's queries and idempotency keys. Two advertisers may have users of the same name. */
  readonly principal: string;
  readonly expiresAt: number | null;
}

export function callerFrom({ user, scopes, advertiserId, expiresAt }: Omit<Caller, 'principal'>): Caller {
  // No user's name begins with a space.
  const principal = advertiserId === null ? user : ` ${hash('sha256', JSON.stringify([advertiserId, user]))}`;
  return { user, scopes, advertiserId, principal, expiresAt };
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
