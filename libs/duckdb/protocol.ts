export type Scalar = string | number | bigint;

/** Bound to `$name` in a statement. A JavaScript number is a whole number here. */
export type Parameters = Readonly<Record<string, Scalar | readonly string[] | readonly number[]>>;

export interface EngineOptions {
  readonly memoryMb: number;
  readonly threads: number;
  /** Above 0, so that the feed and spend get the processor first. */
  readonly niceness: number;
  readonly spillFolder: string;
}

export type Request =
  | { readonly session: number; readonly sql: string; readonly parameters: Parameters }
  /** Interrupts the session's statement, and drops its temporary tables. */
  | { readonly session: number; readonly close: true };

export type Reply = { readonly session: number } & ({ readonly rows: object[] } | { readonly error: string });
