import { hash } from 'node:crypto';
import { ApiHeader } from '@nestjs/swagger';
import { z } from 'zod';
import { ProblemType, validate } from '#core';

export const IDEMPOTENCY_KEY = 'Idempotency-Key';

export const KEY_REUSED = new ProblemType(
  422,
  'idempotency_key_reused',
  'The Idempotency-Key was used for another request',
);

export const IdempotencyHeader = ApiHeader({
  name: IDEMPOTENCY_KEY,
  required: false,
  description: 'A repeat with the same key gets what the first request made.',
});

const keySchema = z
  .string()
  .regex(/^[ -~]{1,255}$/, 'must be 1 to 255 ASCII characters')
  .optional();

/** Who asks for something to be made. Each user's keys are their own. */
export type Submitter<Who = { readonly user: string }> = Who & {
  readonly idempotencyKey: string | undefined;
};

export function submitterOf<Who>(who: Who, header: string | undefined): Submitter<Who> {
  return { ...who, idempotencyKey: validate(keySchema, header, IDEMPOTENCY_KEY) };
}

/** Stored with the key, to tell a repeat from another request. */
export function hashRequest(request: unknown): string {
  return hash('sha256', JSON.stringify(request, sortKeys));
}

export function assertRepeat<First extends { readonly requestHash: string }>(
  first: First | null,
  requestHash: string,
): asserts first is First {
  if (first?.requestHash !== requestHash) throw KEY_REUSED.because('Send a new key with each new request.');
}

/** A client that builds its retry anew may write the fields in another order. */
function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([first], [second]) => (first < second ? -1 : 1)));
}
