import { Entity } from 'typeorm';
import { IntegerColumn, TextColumn } from '#sql';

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
