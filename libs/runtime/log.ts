import { type DestinationStream, destination, pino } from 'pino';
import pretty from 'pino-pretty';
import { errorMessage } from '#core';

const MAX_UNWRITTEN_BYTES = 16 * 2 ** 20;

type Write = (fields: object, message: string) => void;

/** Callers pass errors as `err`, and never pass keys or user ids. */
export abstract class Log {
  abstract info: Write;
  abstract warn: Write;
  abstract error: Write;
}

export function createLog(level: string): Log {
  const options = {
    level,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    serializers: { err: describe },
  };
  return process.stdout.isTTY
    ? pino(options, pretty({ sync: true, singleLine: true }))
    : pino({ ...options, formatters: { level: (label) => ({ level: label }) } }, standardOutput());
}

/** It may be a file on a full disk. Lines then wait, up to a limit, and each new one tries the disk again. */
function standardOutput(): DestinationStream {
  const output = destination({ dest: process.stdout.fd, sync: false, maxLength: MAX_UNWRITTEN_BYTES });
  process.stdout.on('error', () => undefined);
  return output.on('error', () => undefined).on('drop', () => output.write(''));
}

/** Only these fields: drivers hang the query's parameters, which may be user ids, on their errors. */
function describe(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { code } = error as { code?: unknown };
  return { type: error.name, code, message: errorMessage(error), stack: error.stack };
}
