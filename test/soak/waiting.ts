/** Longer than any run of faults. */
export const MAX_WAIT_MS = 180_000;
