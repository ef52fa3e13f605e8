/** Whom a look-up is about, and on what occasion. */
export interface Subject {
  readonly userId: string;
  readonly placement: string | undefined;
  /** A time to come, judged with today's lists. */
  readonly at: string | undefined;
  /** A past time, judged by the records. */
  readonly asOf: string | undefined;
}
