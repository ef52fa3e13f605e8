import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { IsNull } from 'typeorm';
import { FORBIDDEN } from '#core';
import {
  Background,
  type Caller,
  type Scope,
  Settings,
  Sql,
  UNAUTHORIZED,
  coalesce,
  currentValue,
  hasAnyScope,
  secondLook,
  sendProblem,
} from '#platform';
import { KeyRow } from './key-row.js';
import { KEYS_REVISION, hashKey } from './key-store.js';

/** Pages that plugins serve, which cannot carry a policy. */
const PUBLIC_PAGES = /^\/(docs|console|openapi\.json)(\/|$)/;
const BEARER = /^Bearer +(\S{1,256})$/i;
const REFRESH_MS = 1000;

/** Checks every request's key from memory, before its body is read. With SQL down, the last known keys serve. */
@Injectable()
export class Gate implements OnModuleInit {
  private callers = new Map<string, Caller>();
  private revision = -1;

  constructor(
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly background: Background,
    private readonly adapterHost: HttpAdapterHost,
  ) {}

  readonly refresh = coalesce(async () => {
    const revision = await this.sql.run((db) => currentValue(db, KEYS_REVISION));
    if (revision === this.revision) return;
    const rows = await this.sql.run((db) => db.findBy(KeyRow, { revokedAt: IsNull() }));
    this.callers = new Map(rows.map(({ hash, user, scopes }) => [hash, { user, scopes }]));
    const { adminKey } = this.settings;
    if (adminKey !== undefined) this.callers.set(hashKey(adminKey), { user: 'admin', scopes: ['admin'] });
    this.revision = revision;
  });

  private readonly lookAgain = secondLook(this.refresh);

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.background.every({ name: 'refresh-keys', intervalMs: REFRESH_MS }, this.refresh);
    const server = this.adapterHost.httpAdapter.getInstance<FastifyInstance>();
    server.decorateRequest('caller', null);
    server.addHook('onRequest', (request, reply, next) => this.check(request, reply, next));
  }

  private check(request: FastifyRequest, reply: FastifyReply, next: () => void): void {
    const { url, config } = request.routeOptions;
    const scopes =
      config.policy?.scopes ?? (url === undefined || PUBLIC_PAGES.test(url) ? 'public' : undefined);
    if (scopes === 'public') return next();
    if (scopes === undefined) return sendProblem(reply, FORBIDDEN.because('This route declares no scope.'));
    const key = BEARER.exec(request.headers.authorization ?? '')?.[1];
    if (key === undefined)
      return sendProblem(reply, UNAUTHORIZED.because('Send "Authorization: Bearer KEY".'));
    const keyHash = hashKey(key);
    if (this.callers.has(keyHash)) return this.admit(keyHash, scopes, reply, next);
    void this.lookAgain().then(() => this.admit(keyHash, scopes, reply, next));
  }

  private admit(keyHash: string, scopes: readonly Scope[], reply: FastifyReply, next: () => void): void {
    const caller = this.callers.get(keyHash);
    if (caller === undefined)
      return sendProblem(reply, UNAUTHORIZED.because('The key is unknown or revoked.'));
    if (!hasAnyScope(caller, scopes))
      return sendProblem(reply, FORBIDDEN.because(`This needs the scope ${scopes.join(' or ')}.`));
    reply.request.caller = caller;
    next();
  }
}
