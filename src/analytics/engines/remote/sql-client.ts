import { JobFailure } from '#jobs';

export interface Statement {
  readonly sql: string;
  /** The text that each `?` stands for, in order. */
  readonly parameters?: readonly string[];
}

/** Every value is text, as Athena gives it, so that no sum passes through a float. */
export type Row = Readonly<Record<string, string | null>>;

/**
 * Runs statements on an engine, and cancels one whose signal aborts. It throws an outage for what passes by itself,
 * `StatementRefusedError` for what never will, and where it cannot tell, an error that a job tries three times.
 */
export interface SqlClient {
  run(statement: Statement, signal: AbortSignal, onProgress?: (share: number) => void): Promise<Row[]>;
}

export class StatementRefusedError extends JobFailure {
  constructor(
    message: string,
    /** The engine's name for the cause. */
    readonly reason?: string,
  ) {
    super(message);
  }
}

/** Both engines take a parameter in this form too. A backslash means nothing in it. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
