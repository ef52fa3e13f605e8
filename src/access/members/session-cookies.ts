import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { parseCookie, stringifySetCookie } from 'cookie';
import { FORBIDDEN, type Problem } from '#core';
import { Settings } from '#runtime';

interface BrowserRequest {
  readonly method: string;
  readonly headers: IncomingHttpHeaders;
}

/** A sign-in that is under way must come back with the provider's redirect, which `strict` would prevent. */
const SAME_SITE = { session: 'strict', 'sign-in': 'lax' } as const;
type CookieKind = keyof typeof SAME_SITE;

/** The cookies of signing in. Without a provider, no cookie counts. */
@Injectable()
export class SessionCookies {
  private readonly origin: string | undefined;
  private readonly secure: boolean;

  constructor({ signIn }: Settings) {
    this.origin = signIn?.publicUrl.origin;
    this.secure = signIn?.publicUrl.protocol === 'https:';
  }

  sessionIn(request: BrowserRequest): string | undefined {
    return this.read('session', request);
  }

  read(kind: CookieKind, { headers }: BrowserRequest): string | undefined {
    return this.origin === undefined ? undefined : parseCookie(headers.cookie ?? '')[this.nameOf(kind)];
  }

  /** A `Set-Cookie` header. A lifetime of 0 deletes the cookie. */
  header(kind: CookieKind, value: string, lifetimeMs: number): string {
    const attributes = { httpOnly: true, secure: this.secure, sameSite: SAME_SITE[kind], path: '/' };
    return stringifySetCookie({ name: this.nameOf(kind), value, maxAge: lifetimeMs / 1000, ...attributes });
  }

  /** `SameSite` does not keep out another host of the same domain, or another port. These headers do. */
  refusalOf({ method, headers }: BrowserRequest): Problem | undefined {
    const { origin, 'sec-fetch-site': site = 'none' } = headers;
    const isOwnOrigin = origin === undefined ? method === 'GET' || method === 'HEAD' : origin === this.origin;
    if (isOwnOrigin && (site === 'same-origin' || site === 'none')) return undefined;
    return FORBIDDEN.because(`A session works only from the pages of ${this.origin}.`);
  }

  /** The prefix keeps other hosts of the domain from setting it. */
  private nameOf(kind: CookieKind): string {
    return `${this.secure ? '__Host-' : ''}endcap-${kind}`;
  }
}
