import { hasCode } from './api-error';
import { bodyOf } from './client';

/** A record with the ETag that a write sends back, to be refused if the record has changed since. */
export type Versioned<Body> = Body & { readonly etag: string | undefined };

export async function versionedBodyOf<Body>(
  request: Promise<{ data?: Body; response: Response }>,
): Promise<Versioned<Body>> {
  return { ...(await bodyOf(request)), etag: (await request).response.headers.get('etag') ?? undefined };
}

/** For a request that can do without the thing, as a deletion can. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasCode(error, 'not_found')) throw error;
}
