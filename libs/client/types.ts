import type { FetchOptions, FetchResponse, ParseAs } from 'openapi-fetch';
import type { ApiError } from './errors.js';
import type { components, paths } from './generated/api.js';

export type { Upload } from './generated/api.js';
export type Schemas = components['schemas'];

export type Method = 'GET' | 'POST' | 'PATCH' | 'DELETE';

/** Set for a client, or for one call. */
export interface RetryOptions {
  /** How often a request is sent again, where that is safe. 5 by default. */
  readonly retries?: number;
  /** The longest `Retry-After` that is waited for. 30 s by default. */
  readonly maxRetryAfterMs?: number;
  /** How long one attempt may take, unless it carries a file. Two minutes by default. */
  readonly timeoutMs?: number;
}

export interface ClientOptions extends RetryOptions {
  /** The service's address, without `/v1`. */
  readonly url: string;
  /** An API key, or a function that gives one for each call. */
  readonly key: string | (() => string);
  readonly fetch?: (url: string, init: RequestInit & { headers: Headers }) => Promise<Response>;
  /** Gives the error to throw in place of the client's own. */
  readonly mapError?: (error: ApiError) => Error;
}

export interface FollowOptions<Job> {
  /** Called with each answer, the last one included. */
  readonly onProgress?: (job: Job) => void;
}

/** The statuses of a job that has not ended. */
export type Unfinished = 'queued' | 'running' | 'new' | 'in_queue' | 'processing';

type Operation<Path extends keyof paths, M extends Method> = NonNullable<paths[Path][Lowercase<M>]>;

type PathOf<M extends Method> = {
  [Path in keyof paths]: [Operation<Path, M>] extends [never] ? never : Path;
}[keyof paths];

type OptionsOf<Path extends keyof paths, M extends Method> = RetryOptions &
  Pick<FetchOptions<Operation<Path, M>>, 'params' | 'body' | 'bodySerializer' | 'headers' | 'signal'>;

/** The options may be left out where none of them is required. */
type Arguments<Path extends keyof paths, M extends Method, More = unknown> =
  object extends FetchOptions<Operation<Path, M>>
    ? [options?: OptionsOf<Path, M> & More]
    : [options: OptionsOf<Path, M> & More];

type DataOf<Path extends keyof paths, M extends Method, As = 'json'> = Extract<
  FetchResponse<Operation<Path, M>, { parseAs: As }, `${string}/${string}`>,
  { data: unknown }
>['data'];

type Call<M extends Method> = <Path extends PathOf<M>, As extends ParseAs = 'json'>(
  path: Path,
  ...options: Arguments<Path, M, { parseAs?: As }>
) => Promise<{ data: DataOf<Path, M, As>; response: Response }>;

type ListPath = {
  [Path in PathOf<'GET'>]: DataOf<Path, 'GET'> extends { nextCursor: string | null } ? Path : never;
}[PathOf<'GET'>];

type ItemOf<Page> = Page extends { items: (infer Item)[] } ? Item : never;

type StatusOf<Data> = Data extends { status?: infer Status } ? Status : never;

type JobPath = {
  [Path in PathOf<'GET'>]: [Extract<StatusOf<DataOf<Path, 'GET'>>, Unfinished>] extends [never]
    ? never
    : Path;
}[PathOf<'GET'>];

/** A call gives a success, or throws an `ApiError`. */
export interface Client {
  readonly GET: Call<'GET'>;
  readonly POST: Call<'POST'>;
  readonly PATCH: Call<'PATCH'>;
  readonly DELETE: Call<'DELETE'>;
  /** The items of a list. Each page is fetched when it is reached. */
  readonly paginate: <Path extends ListPath>(
    path: Path,
    ...options: Arguments<Path, 'GET'>
  ) => AsyncGenerator<ItemOf<DataOf<Path, 'GET'>>, void>;
  /** Reads a job until it has ended. Throws a `JobError` if it failed or was cancelled. */
  readonly follow: <Path extends JobPath>(
    path: Path,
    options: OptionsOf<Path, 'GET'> & FollowOptions<DataOf<Path, 'GET'>>,
  ) => Promise<DataOf<Path, 'GET'>>;
}
