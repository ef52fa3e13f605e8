import { type CatalogFile, type Catalogs, DamagedFileError, type PinnedFiles, assertIntact } from '#catalog';
import { OWN_CHECKSUMS } from '#storage';
import type { DamagedBlockFileError } from './scan/block-file.js';

/**
 * The stored files that one piece of work on the index has on this disk. Scanners check the index's checksums as they
 * read, and know a file only by its path, so this remembers which file of a catalog each path is.
 */
export class OpenFiles implements PinnedFiles {
  private readonly pinned: PinnedFiles;
  private readonly byPath = new Map<string, CatalogFile>();

  constructor(private readonly catalogs: Catalogs) {
    this.pinned = catalogs.pin();
  }

  async paths(files: readonly CatalogFile[]): Promise<string[]> {
    const paths = this.pathsInPlace(files) ?? (await this.pinned.paths(files));
    files.forEach((file, index) => this.byPath.set(paths[index] as string, file));
    return paths;
  }

  /** Throws a scanner's error. If it has found a stored file damaged, that is first set aside to be made again. */
  async rethrow(error: unknown): Promise<never> {
    const file = this.byPath.get((error as Partial<DamagedBlockFileError>).damagedPath ?? '');
    throw file && (await this.catalogs.reportDamage(file)) ? new DamagedFileError(file) : error;
  }

  [Symbol.dispose](): void {
    this.pinned[Symbol.dispose]();
  }

  /** Scanners notice a missing file too, so the event loop need not look at each of a year's files for each panel. */
  private pathsInPlace(files: readonly CatalogFile[]): string[] | undefined {
    assertIntact(files);
    const paths = files.map(({ key, checksum }) =>
      checksum === OWN_CHECKSUMS ? this.catalogs.files.localPath(key) : undefined,
    );
    return paths.every((path) => path !== undefined) ? paths : undefined;
  }
}
