import * as oidc from 'openid-client';
import { type SignInSettings, coalesce } from '#runtime';

const TIMEOUT_SECONDS = 5;

/** What ties the provider's answer to the browser that set out. */
export type Challenge = Readonly<Record<'state' | 'nonce' | 'verifier', string>>;

export interface Identity {
  readonly email: string | undefined;
  readonly isVerified: boolean;
}

/** The OpenID Connect provider, with the code flow and PKCE. */
export class IdentityProvider {
  private readonly redirectUrl: URL;

  constructor(private readonly settings: SignInSettings) {
    this.redirectUrl = new URL('auth/callback', settings.publicUrl);
  }

  /** Where to send the browser. */
  async begin(): Promise<{ url: URL; challenge: Challenge }> {
    const challenge = {
      state: oidc.randomState(),
      nonce: oidc.randomNonce(),
      verifier: oidc.randomPKCECodeVerifier(),
    };
    const url = oidc.buildAuthorizationUrl(await this.discover(), {
      redirect_uri: this.redirectUrl.href,
      scope: 'openid email',
      state: challenge.state,
      nonce: challenge.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(challenge.verifier),
      code_challenge_method: 'S256',
    });
    return { url, challenge };
  }

  /** `search` is the query that the browser came back with. It rejects unless the provider confirms that sign-in. */
  async finish(search: string, { state, nonce, verifier }: Challenge): Promise<Identity> {
    const config = await this.discover();
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await oidc.authorizationCodeGrant(config, new URL(search, this.redirectUrl), checks);
    const idToken = tokens.claims() as oidc.IDToken;
    // A provider may leave the address out of the ID token.
    const { email, email_verified: verified } =
      'email_verified' in idToken
        ? idToken
        : await oidc.fetchUserInfo(config, tokens.access_token, idToken.sub);
    // Amazon Cognito sends the flag as text.
    return {
      email: typeof email === 'string' ? email : undefined,
      isVerified: verified === true || verified === 'true',
    };
  }

  /** Asked at each step, so that nobody is sent to a provider that is down, and a start needs none. */
  private readonly discover = coalesce(() => {
    const { issuer, clientId, clientSecret } = this.settings;
    // The settings allow plain HTTP only on loopback.
    // oxlint-disable-next-line typescript/no-deprecated
    const execute = issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [];
    const options = { execute, timeout: TIMEOUT_SECONDS };
    return oidc.discovery(issuer, clientId, undefined, oidc.ClientSecretBasic(clientSecret), options);
  });
}
