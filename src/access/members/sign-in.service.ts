import { Injectable } from '@nestjs/common';
import { NOT_FOUND, errorMessage } from '#core';
import { Log, Settings } from '#runtime';
import type { Challenge, IdentityProvider } from './identity-provider.js';
import { MemberService } from './member.service.js';

/** Why a person was not let in. The console has words for each. */
export type SignInFailure = 'provider_down' | 'failed' | 'unverified' | 'not_member';

/** Turns the provider's word into a session. */
@Injectable()
export class SignInService {
  private provider: IdentityProvider | undefined;

  constructor(
    private readonly members: MemberService,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async begin(): Promise<{ url: URL; challenge: Challenge } | SignInFailure> {
    return (await this.openProvider()).begin().catch((error: unknown) => this.report(error, 'provider_down'));
  }

  async finish(search: string, challenge: Challenge): Promise<{ session: string } | SignInFailure> {
    const provider = await this.openProvider();
    const identity = await provider
      .finish(search, challenge)
      .catch((error: unknown) => this.report(error, 'failed'));
    if (typeof identity === 'string') return identity;
    if (identity.email === undefined || !identity.isVerified) return 'unverified';
    const session = await this.members.startSession(identity.email);
    return session === undefined ? 'not_member' : { session };
  }

  /** Loaded when first needed, since most instances never sign anyone in. */
  private async openProvider(): Promise<IdentityProvider> {
    const { signIn } = this.settings;
    if (signIn === undefined) throw NOT_FOUND.because('Signing in needs ENDCAP_OIDC_ISSUER.');
    return (this.provider ??= new (await import('./identity-provider.js')).IdentityProvider(signIn));
  }

  /** Only the error's words and code, since its cause may hold tokens. */
  private report(error: unknown, failure: SignInFailure): SignInFailure {
    const { error: code } = error as { error?: unknown };
    this.log.warn({ reason: errorMessage(error), code }, 'signing in through the provider failed');
    return failure;
  }
}
