import { Controller, Get, Post, Query, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { MINUTE_MS, readJson } from '#core';
import { Settings } from '#runtime';
import { KeySnapshot } from '../keys/key-snapshot.js';
import { Operation } from '../scopes.js';
import { MemberService, SESSION_MS } from './member.service.js';
import { SessionCookies } from './session-cookies.js';
import { type SignInFailure, SignInService } from './sign-in.service.js';

const SIGN_IN_MS = 15 * MINUTE_MS;

/** What follows the `#` in the console's address. One that is too long for a cookie is dropped. */
const pageSchema = z.string().max(1000).catch('');
const startSchema = z.strictObject({ page: pageSchema });
const pendingSchema = z.object({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  page: pageSchema,
});

const statusSchema = z.object({ signInUrl: z.string().nullable(), isSignedIn: z.boolean() });

/** The routes by which a browser signs in to the console. They are no part of the API. */
@ApiExcludeController()
@Controller('auth')
export class SignInController {
  constructor(
    private readonly signIn: SignInService,
    private readonly members: MemberService,
    private readonly keys: KeySnapshot,
    private readonly cookies: SessionCookies,
    private readonly settings: Settings,
  ) {}

  @Get('status')
  @Operation({
    summary: 'Whether this browser can sign in, and has',
    scopes: 'public',
    answers: statusSchema,
  })
  async status(@Req() request: FastifyRequest): Promise<z.infer<typeof statusSchema>> {
    const session = this.cookies.sessionIn(request);
    const isKnown = (): boolean => session !== undefined && this.keys.callerOf(session) !== undefined;
    // Another instance may just have started it.
    if (session !== undefined && !isKnown()) await this.keys.refreshOnMiss();
    const { signIn } = this.settings;
    return {
      signInUrl: signIn ? new URL('auth/sign-in', signIn.publicUrl).href : null,
      isSignedIn: isKnown(),
    };
  }

  @Get('sign-in')
  @Operation({ summary: 'Go to the provider', scopes: 'public', statuses: [303] })
  async begin(
    @Query({ schema: startSchema }) { page }: z.infer<typeof startSchema>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const begun = await this.signIn.begin();
    if (typeof begun === 'string') return this.toConsole(reply, page, begun);
    const pending = JSON.stringify({ ...begun.challenge, page });
    await reply
      .header('set-cookie', this.cookies.header('sign-in', pending, SIGN_IN_MS))
      .redirect(begun.url.href, 303);
  }

  @Get('callback')
  @Operation({
    summary: 'Come back from the provider',
    scopes: 'public',
    statuses: [303],
    takesAnyQuery: true,
  })
  async finish(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const pending = readJson(this.cookies.read('sign-in', request) ?? '', pendingSchema);
    const { search } = new URL(request.url, 'http://localhost');
    const outcome = pending === undefined ? 'failed' : await this.signIn.finish(search, pending);
    reply.header('set-cookie', this.cookies.header('sign-in', '', 0));
    if (typeof outcome === 'string') return this.toConsole(reply, pending?.page ?? '', outcome);
    reply.header('set-cookie', this.cookies.header('session', outcome.session, SESSION_MS));
    return this.toConsole(reply, pending?.page ?? '');
  }

  @Post('sign-out')
  @Operation({ summary: 'End the session', scopes: 'public' })
  async signOut(
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    const session = this.cookies.sessionIn(request);
    if (session === undefined) return;
    const refusal = this.cookies.refusalOf(request);
    if (refusal !== undefined) throw refusal;
    if (this.keys.callerOf(session) !== undefined) await this.members.endSession(session);
    reply.header('set-cookie', this.cookies.header('session', '', 0));
  }

  private async toConsole(reply: FastifyReply, page: string, failure?: SignInFailure): Promise<void> {
    const { signIn } = this.settings;
    if (signIn === undefined) return reply.callNotFound();
    const url = new URL('console/', signIn.publicUrl);
    if (failure !== undefined) url.searchParams.set('sign-in', failure);
    url.hash = page;
    await reply.header('cache-control', 'no-store').redirect(url.href, 303);
  }
}
