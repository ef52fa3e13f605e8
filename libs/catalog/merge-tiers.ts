/** How many files of like size are merged at least. So each row is rewritten only a few times, as in an LSM tree. */
export const FAN_IN = 8;

/** Files of one tier are of like size. Tier 0 has up to `smallest` rows, and each further one eight times as many. */
export function tierOf(rows: number, smallest: number): number {
  return Math.max(0, Math.ceil(Math.log(rows / smallest) / Math.log(FAN_IN)));
}
