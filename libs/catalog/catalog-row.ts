import { Problem, ProblemType } from '#core';
import { IntegerColumn, TextColumn } from '#sql';

/** What every catalog knows of an immutable file. Each catalog's table adds what its readers choose files by. */
export abstract class CatalogRow {
  @TextColumn(36, { primary: true }) id!: string;
  /** Where it is in file storage. Its name begins with its id and a dot. */
  @TextColumn(191, { name: 'storageKey', default: '' }) key!: string;
  /** Null until the file has been brought to the current format, if an earlier release wrote it. */
  @TextColumn(32, { nullable: true }) checksum!: string | null;
  /** When it left the catalog. It is deleted some time later. */
  @IntegerColumn({ nullable: true }) retiredAt!: number | null;
  /** When it was found to be missing, or not to match its checksum. Nothing reads it until it is whole again. */
  @IntegerColumn({ nullable: true }) damagedAt!: number | null;
}

export type CatalogFile = Readonly<CatalogRow>;

export const DAMAGED_FILE = new ProblemType(500, 'damaged_file', 'A stored file is damaged');

export class DamagedFileError extends Problem {
  constructor(readonly file: Pick<CatalogFile, 'key'> & Partial<CatalogFile>) {
    super(
      DAMAGED_FILE,
      `The stored file ${file.key} is missing or damaged. Put it back from a backup, or give it up.`,
      {},
    );
  }
}

/** For a reader that does not open the files through `Catalogs`, but whose answer depends on them. */
export function assertIntact(files: readonly CatalogFile[]): void {
  const damaged = files.find(({ damagedAt }) => damagedAt !== null);
  if (damaged !== undefined) throw new DamagedFileError(damaged);
}

/** Another change was committed first, and this one was worked out without it. */
export class CommitConflictError extends Error {}
