import { Entity, type EntityManager, IsNull } from 'typeorm';
import { FlagColumn, IntegerColumn, JsonColumn, TextColumn } from '#sql';

/** A file whose events were imported. Those that it added have its id in their `import_id`. */
@Entity('history_imports')
export class HistoryImportRow {
  /** Its job's id. For events that release 0.1.0 imported in an unknown job, the digest of their file's text. */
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
  /** Whether it has a file of the events that earlier imports had added. */
  @FlagColumn() hasShared!: boolean;
  /** Imported by release 0.1.0. */
  @FlagColumn() isLegacy!: boolean;
}

export type HistoryImport = Readonly<HistoryImportRow>;

/** An import by release 0.1.0, whose events have not been looked for yet. */
@Entity('untraced_imports')
export class UntracedImportRow {
  @TextColumn(36, { primary: true }) id!: string;
}

/** When a batch entered, saved at the upgrade for those whose days had not been compacted since. */
@Entity('untraced_batches')
export class UntracedBatchRow {
  @IntegerColumn({ primary: true }) batch!: number;
  @IntegerColumn() enteredAt!: number;
}

/** What release 0.1.0 remembered of a file without ids. Tracing its imports empties the table. */
@Entity('import_fingerprints')
export class ImportFingerprintRow {
  @TextColumn(16, { primary: true }) kind!: 'text' | 'events';
  @TextColumn(64, { primary: true }) digest!: string;
}

/** Imports and reverts of events run one at a time, so the answer holds until the one that asks has ended. */
export function activeImports(db: EntityManager): Promise<HistoryImport[]> {
  return db.find(HistoryImportRow, { where: { revertedIn: IsNull() }, order: { addedIn: 'ASC' } });
}
