import type { Parameters, Session } from '#duckdb';
import type { ScratchFolder } from '#storage';
import type { OpenFiles } from './open-files.js';
import type { Scanners, TaskOf, Tasks } from './scanners.js';

/** What one piece of work on the index has to hand. DuckDB deals with text, and the scanners with numbers. */
export class Workspace {
  private paths = 0;

  constructor(
    readonly session: Session,
    readonly scanners: Scanners,
    readonly pinned: OpenFiles,
    private readonly signal: AbortSignal,
    private readonly folder: ScratchFolder,
  ) {}

  newPath(): string {
    return this.folder.path(String(this.paths++));
  }

  /** Runs a task in a scanner process. It rejects with a `DamagedFileError` if a stored file fails a checksum. */
  scan<Name extends keyof Tasks>(name: Name, task: TaskOf<Name>): Promise<ReturnType<Tasks[Name]>> {
    return this.scanners.run(name, task, this.signal).catch((error: unknown) => this.pinned.rethrow(error));
  }

  /** Saves a query of whole numbers, in order, for a scanner to read. */
  async save(select: string, parameters?: Parameters): Promise<string> {
    const csv = this.newPath();
    await this.session.query(`COPY (${select}) TO $csv (FORMAT csv, HEADER true, PRESERVE_ORDER true)`, {
      ...parameters,
      csv,
    });
    return csv;
  }
}

/** Reads what scanners have written. `paths` is a parameter. */
export function scanIntegers(paths: string, columns: readonly string[]): string {
  const types = columns.map((name) => `${name}: 'BIGINT'`).join(', ');
  return `read_csv(${paths}, auto_detect = false, header = true, columns = {${types}}, hive_partitioning = false, buffer_size = 4194304)`;
}
