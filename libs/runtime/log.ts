import { pino } from 'pino';
import pretty from 'pino-pretty';
import { errorMessage } from '#core';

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
    : pino({ ...options, formatters: { level: (label) => ({ level: label }) } });
}

/** Only these fields: drivers hang the query's parameters, which may be user ids, on their errors. */
function describe(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { code } = error as { code?: unknown };
  return { type: error.name, code, message: errorMessage(error), stack: error.stack };
}
