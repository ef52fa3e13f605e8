export interface InvalidField {
  readonly path: string;
  readonly message: string;
}

/** A refusal that the caller can act on. It is answered as RFC 9457 `application/problem+json`. */
export class Problem extends Error {
  constructor(
    readonly type: ProblemType,
    detail: string,
    readonly extensions: Readonly<Record<string, unknown>>,
  ) {
    super(detail);
    this.name = 'Problem';
  }
}

/** One stable `code`. Routes list their types for the OpenAPI file, and services throw them with `because`. */
export class ProblemType {
  constructor(
    readonly status: number,
    readonly code: string,
    readonly title: string,
  ) {}

  because(detail: string, extensions: Readonly<Record<string, unknown>> = {}): Problem {
    return new Problem(this, detail, extensions);
  }
}

export const INVALID_REQUEST = new ProblemType(400, 'invalid_request', 'The request is invalid');
export const ALREADY_EXISTS = new ProblemType(409, 'already_exists', 'The id is taken');
export const NOT_FOUND = new ProblemType(404, 'not_found', 'There is no such resource');
export const FORBIDDEN = new ProblemType(403, 'forbidden', 'The key lacks the scope');
export const TOO_LARGE = new ProblemType(413, 'too_large', 'The request is too large');
export const UNSUPPORTED_MEDIA_TYPE = new ProblemType(
  415,
  'unsupported_media_type',
  'The body is of the wrong type',
);
export const UNAVAILABLE = new ProblemType(503, 'unavailable', 'A store is out of reach');

export function invalidFields(errors: readonly InvalidField[]): Problem {
  return INVALID_REQUEST.because(errors.map(describeField).join('; '), { errors });
}

export function invalidField(path: string, message: string): Problem {
  return invalidFields([{ path, message }]);
}

export function describeField({ path, message }: InvalidField): string {
  return path === '' ? message : `${path}: ${message}`;
}

export function errorMessage(error: unknown): string {
  // Node reports a refused connection to a name with several addresses as an AggregateError without a message.
  if (error instanceof AggregateError && error.message === '') return errorMessage(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
