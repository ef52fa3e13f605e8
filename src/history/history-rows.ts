import { Entity, type EntityManager, IsNull, LessThanOrEqual, MoreThanOrEqual } from 'typeorm';
import { FlagColumn, IntegerColumn, JsonColumn, TextColumn } from '#sql';
import type { EventFile } from '../events/index.js';

/** A file whose events were imported. Those that it added have its id in their `import_id`. */
@Entity('history_imports')
export class HistoryImportRow {
  /** Its job's id. Where the job is not known, the digest of its file's text. */
  @TextColumn(36, { primary: true }) id!: string;
  @TextColumn(24, { nullable: true }) textDigest!: string | null;
  @TextColumn(32, { nullable: true }) eventsDigest!: string | null;
  @JsonColumn() types!: string[];
  @IntegerColumn() firstAt!: number;
  @IntegerColumn() lastAt!: number;
  /** The code or sign that its amounts came with. */
  @TextColumn(8, { nullable: true }) currency!: string | null;
  /** The catalog version that its events entered in, or 0 if none was new. */
  @IntegerColumn() addedIn!: number;
  @IntegerColumn({ nullable: true }) revertedIn!: number | null;
  /** An event file of its period has been given up, so importing its file again may add something. */
  @FlagColumn({ default: false }) mayLackEvents!: boolean;
  /** Its events were recognised afterwards, by their counts alone, so they may be others that have the same. */
  @FlagColumn({ default: false }) isInferred!: boolean;
}

export type HistoryImport = Readonly<HistoryImportRow>;

/** Imports and reverts of events run one at a time, so the answer holds until the one that asks has ended. */
export function activeImports(db: EntityManager): Promise<HistoryImport[]> {
  return db.find(HistoryImportRow, { where: { revertedIn: IsNull() }, order: { addedIn: 'ASC' } });
}

export async function noteLostEvents(db: EntityManager, { firstAt, lastAt }: EventFile): Promise<void> {
  const overlapping = { firstAt: LessThanOrEqual(lastAt), lastAt: MoreThanOrEqual(firstAt) };
  await db.update(HistoryImportRow, overlapping, { mayLackEvents: true });
}
