import { callbackify } from 'node:util';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { FORBIDDEN } from '#core';
import { UNAUTHORIZED, sendProblem } from '#http';
import { AdvertiserIsolation } from './advertiser-isolation.js';
import { type Caller, hasAnyScope } from './caller.js';
import { KeySnapshot } from './keys/key-snapshot.js';
import { SessionCookies } from './members/session-cookies.js';

/** Pages that plugins serve, which cannot carry a policy. */
const PUBLIC_PAGES = /^\/(docs|console|openapi\.json)(\/|$)/;
const BEARER = /^Bearer +(\S{1,256})$/i;

/** Checks every request's key or session from memory, before its body is read. */
@Injectable()
export class AuthHook implements OnModuleInit {
  constructor(
    private readonly keys: KeySnapshot,
    private readonly cookies: SessionCookies,
    private readonly isolation: AdvertiserIsolation,
    private readonly adapterHost: HttpAdapterHost,
  ) {}

  onModuleInit(): void {
    const server = this.adapterHost.httpAdapter.getInstance<FastifyInstance>();
    server.decorateRequest('caller', null);
    server.addHook('onRequest', (request, reply, next) => this.check(request, reply, next));
    server.addHook('preHandler', (request, _reply, next) => {
      const advertiserId = request.caller?.advertiserId ?? null;
      // No promise for the shop's own keys, which send the spends.
      if (advertiserId === null) next();
      else
        callbackify(() => this.isolation.narrow(request, advertiserId))((error) => next(error ?? undefined));
    });
  }

  private check(request: FastifyRequest, reply: FastifyReply, next: () => void): void {
    const { url, config } = request.routeOptions;
    const scopes =
      config.policy?.scopes ?? (url === undefined || PUBLIC_PAGES.test(url) ? 'public' : undefined);
    if (scopes === 'public') return next();
    if (scopes === undefined) return sendProblem(reply, FORBIDDEN.because('This route declares no scope.'));
    const { authorization } = request.headers;
    const key =
      authorization === undefined ? this.cookies.sessionIn(request) : BEARER.exec(authorization)?.[1];
    if (key === undefined)
      return sendProblem(reply, UNAUTHORIZED.because('Send "Authorization: Bearer KEY".'));
    const refusal = authorization === undefined ? this.cookies.refusalOf(request) : undefined;
    if (refusal !== undefined) return sendProblem(reply, refusal);
    const caller = this.keys.callerOf(key);
    if (caller !== undefined) return this.admit(caller, scopes, reply, next);
    void this.keys.refreshOnMiss().then(() => this.admit(this.keys.callerOf(key), scopes, reply, next));
  }

  private admit(
    caller: Caller | undefined,
    scopes: readonly string[],
    reply: FastifyReply,
    next: () => void,
  ): void {
    if (caller === undefined)
      return sendProblem(reply, UNAUTHORIZED.because('The key is unknown, expired or revoked.'));
    const refusal = caller.advertiserId === null ? undefined : this.isolation.refusalOf(reply.request);
    if (refusal !== undefined) return sendProblem(reply, refusal);
    if (!hasAnyScope(caller, scopes))
      return sendProblem(reply, FORBIDDEN.because(`This needs the scope ${scopes.join(' or ')}.`));
    reply.request.caller = caller;
    next();
  }
}
