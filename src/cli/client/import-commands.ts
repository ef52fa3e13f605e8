import { type Settings, StartupError } from '#runtime';
import type { ImportAnswer } from '../../imports/index.js';
import { ApiError, type ConnectionOptions, withConnection } from './connection.js';
import { followImport } from './follow-import.js';
import { describeImport, summarizeImport } from './import-report.js';
import { print } from './output.js';
import { ProgressBar } from './progress.js';
import { upload } from './upload.js';

interface UploadOptions extends ConnectionOptions {
  readonly charset?: string;
  readonly sheet?: string;
  readonly dryRun?: boolean;
}

export interface AudienceOptions extends UploadOptions {
  readonly mode: string;
  readonly allowShrink?: boolean;
  readonly allowUntargeted?: boolean;
  readonly skipEmpty?: boolean;
  readonly ifVersion?: string;
  readonly column?: string;
  readonly header: boolean;
}

export interface EventOptions extends UploadOptions {
  readonly timeZone?: string;
  readonly timeFormat?: string;
  readonly dateOrder?: string;
  readonly decimal?: string;
  readonly map?: readonly string[];
  readonly mapType?: readonly string[];
  readonly type?: string;
  readonly overlap?: string;
}

type ListOwner = { readonly campaign: string } | { readonly segment: string };

const JSON_LINES = 'application/x-ndjson';
const HISTORY_PATH = '/v1/events/imports';

export function importList(
  settings: Settings,
  owner: ListOwner,
  file: string,
  { url, key, charset, ...query }: AudienceOptions,
): Promise<void> {
  // The service knows a table by its header, so a .txt file that has none must be sent as one.
  const types = { '.json': 'application/json', ...(query.header && { '.txt': 'text/plain' }) };
  return withConnection(settings, { url, key }, ['manage'], async (connection) => {
    const request = { path: listPath(owner), query, file, types, charset };
    print(
      describeImport(
        await upload(connection, request).catch((error: unknown) => adviseOnOwner(owner, error)),
      ),
    );
  });
}

export function importEvents(
  settings: Settings,
  file: string,
  { url, key, charset, ...query }: EventOptions,
): Promise<void> {
  const types = { '.jsonl': JSON_LINES, '.ndjson': JSON_LINES, '.json': JSON_LINES };
  return withConnection(settings, { url, key }, ['manage'], async (connection) =>
    print(describeImport(await upload(connection, { path: HISTORY_PATH, query, file, types, charset }))),
  );
}

export function revertImport(settings: Settings, id: string, options: ConnectionOptions): Promise<void> {
  return withConnection(settings, options, ['manage'], async (connection) => {
    const started = await connection.json<ImportAnswer>(
      'POST',
      `/v1/imports/${encodeURIComponent(id)}/revert`,
    );
    const follow = async (): Promise<ImportAnswer> => {
      using bar = new ProgressBar(started.status);
      return await followImport(connection, started, ({ status, progress }) => bar.show(status, progress));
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
  const path = owner ? listPath(owner) : HISTORY_PATH;
  return withConnection(settings, options, ['read'], async (connection) => {
    for await (const imports of connection.pages<ImportAnswer>(path))
      print(imports.filter(({ dryRun }) => !dryRun).map(summarizeImport));
  });
}

function listPath(owner: ListOwner): string {
  return 'segment' in owner
    ? `/v1/segments/${encodeURIComponent(owner.segment)}/imports`
    : `/v1/campaigns/${encodeURIComponent(owner.campaign)}/audience/imports`;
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
