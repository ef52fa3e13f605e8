import { ApiHeader } from '@nestjs/swagger';
import { ProblemType } from '#core';

export const PRECONDITION_FAILED = new ProblemType(
  412,
  'precondition_failed',
  'It has changed since it was read',
);

export const IfMatchHeader = ApiHeader({
  name: 'If-Match',
  required: false,
  description: 'The `ETag` that was read.',
});

export function etagOf(version: number): string {
  return `"${version}"`;
}

/** Throws 412 unless `ifMatch` is absent or names the version. Weak tags match too, since compressing proxies weaken them. */
export function assertEtag(version: number, ifMatch: string | undefined): void {
  const tags = ifMatch?.split(',').map((tag) => tag.trim().replace(/^W\//, '')) ?? ['*'];
  if (!tags.includes('*') && !tags.includes(etagOf(version)))
    throw PRECONDITION_FAILED.because('Read it again, and send its new ETag.');
}
