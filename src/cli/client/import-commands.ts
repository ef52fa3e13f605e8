import { basename } from 'node:path';
import { ApiError, type Client, type Schemas, type paths } from '#client';
import { type Settings, StartupError } from '#runtime';
import { type ConnectionOptions, withConnection } from './connection.js';
import { followImport } from './follow-import.js';
import { describeImport, summarizeImport } from './import-report.js';
import { print } from './output.js';
import { ProgressBar } from './progress.js';
import { type UploadRequest, upload } from './upload.js';

const AUDIENCE_IMPORTS = '/v1/campaigns/{id}/audience/imports';
const SEGMENT_IMPORTS = '/v1/segments/{id}/imports';
const HISTORY_IMPORTS = '/v1/events/imports';
const JSON_LINES = 'application/x-ndjson';

type QueryOf<Path extends typeof AUDIENCE_IMPORTS | typeof HISTORY_IMPORTS> = NonNullable<
  paths[Path]['post']['parameters']['query']
>;

interface UploadOptions extends ConnectionOptions {
  readonly charset?: string;
}

// The other options are the route's query parameters, under the same names.
export type AudienceOptions = UploadOptions & QueryOf<typeof AUDIENCE_IMPORTS>;
export type EventOptions = UploadOptions & QueryOf<typeof HISTORY_IMPORTS>;
export type RevertOptions = ConnectionOptions & { readonly confirm?: boolean };

type ListOwner = { readonly campaign: string } | { readonly segment: string };

export function importList(
  settings: Settings,
  owner: ListOwner,
  file: string,
  { url, key, charset, ...query }: AudienceOptions,
): Promise<void> {
  // The service knows a table by its header, so a .txt file that has none must be sent as one.
  const types = { '.json': 'application/json', ...(query.header && { '.txt': 'text/plain' }) };
  const { route, path } = importsOf(owner);
  return withConnection(settings, { url, key }, ['manage'], async (client) => {
    const start: UploadRequest['start'] = (body) =>
      client
        .POST(route, { params: { path, query: { fileName: basename(file), ...query } }, ...body })
        .catch((error: unknown) => adviseOnOwner(owner, error));
    print(describeImport(await upload(client, { start, file, types, charset })));
  });
}

export function importEvents(
  settings: Settings,
  file: string,
  { url, key, charset, ...query }: EventOptions,
): Promise<void> {
  const types = { '.jsonl': JSON_LINES, '.ndjson': JSON_LINES, '.json': JSON_LINES };
  return withConnection(settings, { url, key }, ['manage'], async (client) => {
    const start: UploadRequest['start'] = (body) =>
      client.POST(HISTORY_IMPORTS, { params: { query: { fileName: basename(file), ...query } }, ...body });
    print(describeImport(await upload(client, { start, file, types, charset })));
  });
}

export function revertImport(
  settings: Settings,
  id: string,
  { confirm, ...options }: RevertOptions,
): Promise<void> {
  const params = { path: { id }, query: { confirm: confirm ? 'true' : 'false' } } as const;
  return withConnection(settings, options, ['manage'], async (client) => {
    const { data: started } = await client.POST('/v1/imports/{id}/revert', { params });
    const follow = async (): Promise<Schemas['Import']> => {
      using bar = new ProgressBar(started.status);
      return await followImport(client, started, ({ status, progress }) => bar.show(status, progress));
    };
    print(describeImport(await follow()));
  });
}

/** Without a campaign or a segment, the imports of events. */
export function listImports(
  settings: Settings,
  campaign: string | undefined,
  { segment, ...options }: ConnectionOptions & { readonly segment?: string },
): Promise<void> {
  if (campaign !== undefined && segment !== undefined)
    throw new StartupError('Name a campaign or a segment, not both.');
  const owner = segment === undefined ? campaign && { campaign } : { segment };
  return withConnection(settings, options, ['read'], async (client) => {
    for await (const record of readImports(client, owner || undefined))
      if (!record.dryRun) print([summarizeImport(record)]);
  });
}

function readImports(client: Client, owner: ListOwner | undefined): AsyncIterable<Schemas['Import']> {
  if (owner === undefined) return client.paginate(HISTORY_IMPORTS);
  const { route, path } = importsOf(owner);
  return client.paginate(route, { params: { path } });
}

function importsOf(owner: ListOwner): {
  route: typeof AUDIENCE_IMPORTS | typeof SEGMENT_IMPORTS;
  path: { id: string };
} {
  return 'segment' in owner
    ? { route: SEGMENT_IMPORTS, path: { id: owner.segment } }
    : { route: AUDIENCE_IMPORTS, path: { id: owner.campaign } };
}

function adviseOnOwner(owner: ListOwner, error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  if ('segment' in owner && error.code === 'not_found')
    throw new StartupError(
      `${error.message} See "endcap segments list", or make it with "endcap segments create".`,
    );
  if (error.code !== 'not_targeted') throw error;
  throw new StartupError(
    'The campaign is not targeted, so it would still reach everyone. Make it targeted, or add --allow-untargeted to store the list for later.',
  );
}
