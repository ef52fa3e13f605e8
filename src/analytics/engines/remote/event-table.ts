import { hash } from 'node:crypto';
import { EVENT_COLUMNS, type EventFile } from '../../../events/index.js';
import { MEASURED_COLUMNS } from '../measurement.js';

/** A query for the rows of some event files and no others. It can be run until it is disposed of. */
export interface FileSelection extends AsyncDisposable {
  readonly sql: string;
}

/** An engine's external table over the event files. It holds no data, so an erasure has nothing to do there. */
export interface EventTable {
  /** Makes what the engine lacks to read the files, of which there is at least one. */
  select(files: readonly EventFile[], signal: AbortSignal): Promise<FileSelection>;
}

/** Engines match columns by name, and read null where an older file lacks one. */
export function columnDefinitions(textType: string): string {
  return MEASURED_COLUMNS.map(
    (name) => `${name} ${EVENT_COLUMNS[name] === 'VARCHAR' ? textType : EVENT_COLUMNS[name]}`,
  ).join(', ');
}

/** A table is named after its definition, so deployments and releases can share a schema, and none is ever altered. */
export function tableName(definition: string): string {
  return `endcap_events_${hash('sha256', definition).slice(0, 12)}`;
}
