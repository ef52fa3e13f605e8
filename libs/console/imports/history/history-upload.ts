import { api, bodyOf } from '../../api/client';
import type { Import, operations } from '../../api/types';
import { EVENT_DIMENSIONS } from '../../ui/event-dimensions';
import { type ChosenFile, NO_FILE, extensionOf, fileBody, fileQuery } from '../file-body';

type Options = NonNullable<operations['History_upload']['parameters']['query']>;
/** The empty text leaves the matter to the service. */
type Choice<Name extends keyof Options> = NonNullable<Options[Name]> | '';

export type EventType = NonNullable<Options['type']>;

export const EVENT_TYPES: Record<EventType, string> = {
  view: 'View',
  impression: 'Impression',
  click: 'Click',
  conversion: 'Conversion',
  refund: 'Refund',
};

export const FIELDS = {
  at: 'Time',
  time: 'Time of day',
  type: 'Type',
  id: 'Event ID',
  value: 'Value',
  userId: 'User ID',
  sessionId: 'Session ID',
  campaignId: 'Campaign ID',
  url: 'URL',
  ...EVENT_DIMENSIONS,
  currency: 'Currency',
} as const;
export type EventField = keyof typeof FIELDS;

export interface HistoryUpload extends ChosenFile {
  readonly hasHeader: boolean;
  readonly timeZone: string;
  readonly timeFormat: string;
  readonly dateOrder: Choice<'dateOrder'>;
  readonly decimal: Choice<'decimal'>;
  readonly overlap: Choice<'overlap'>;
  readonly type: Choice<'type'>;
  /** The headings that the user has chosen. An empty one says that the file has no such column. */
  readonly map: Partial<Record<EventField, string>>;
  readonly mapType: ReadonlyMap<string, string>;
}

export const FIRST_CHOICES: HistoryUpload = {
  ...NO_FILE,
  hasHeader: true,
  timeZone: '',
  timeFormat: '',
  dateOrder: '',
  decimal: '',
  overlap: '',
  type: '',
  map: {},
  mapType: new Map(),
};

export async function startHistoryImport(upload: HistoryUpload, checked?: Import): Promise<Import> {
  const { file, type, map, mapType } = upload;
  const columns = Object.entries({ ...map, ...(type && { type: undefined }) });
  const query: Options = {
    dryRun: checked === undefined ? 'true' : undefined,
    ...fileQuery(upload),
    header: upload.hasHeader ? undefined : 'false',
    timeZone: upload.timeZone.trim() || undefined,
    timeFormat: upload.timeFormat.trim() || undefined,
    dateOrder: upload.dateOrder || undefined,
    decimal: upload.decimal || undefined,
    overlap: upload.overlap || undefined,
    type: type || undefined,
    map: columns.filter(([, heading]) => heading !== undefined).map((pair) => pair.join(':')),
    mapType: type ? undefined : [...mapType].map((pair) => pair.join(':')),
  };
  const isJson = ['jsonl', 'ndjson', 'json'].includes(extensionOf(file));
  const body = await fileBody(upload, isJson ? 'application/x-ndjson' : 'text/csv');
  return bodyOf(api.POST('/v1/events/imports', { params: { query }, ...body }));
}
