import { z } from 'zod';

const TIME_DIGITS = 15;

/** A sort key that orders by time, then by `tieBreak`. */
export function timeKey(instantMs: number, tieBreak: string = ''): string {
  return `${String(Math.max(0, instantMs)).padStart(TIME_DIGITS, '0')}#${tieBreak}`;
}

export function timeOfKey(key: string): number {
  return Number(key.slice(0, TIME_DIGITS));
}

/** A time key as the position in a cursor. DynamoDB takes a key of up to 1,024 bytes. */
export const timeKeySchema = z
  .string()
  .regex(/^\d{15}#/)
  .refine((key) => key.isWellFormed() && Buffer.byteLength(key) <= 1024);

/** Sorts after the key of any instant. */
export const LAST_TIME_KEY = timeKey(10 ** TIME_DIGITS - 1);
