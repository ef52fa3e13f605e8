import { inspect } from 'node:util';
import { errorMessage } from '#core';
import { StartupError, isOutage } from '#runtime';

/** A stack is for faults in Endcap. What the operator can mend gets its message alone. */
export function reportFailure(error: unknown): void {
  const { syscall } = error as { syscall?: string };
  const explainsItself = error instanceof StartupError || isOutage(error) || syscall !== undefined;
  process.stderr.write(`endcap: ${explainsItself ? errorMessage(error) : inspect(error)}\n`);
  process.exitCode = 1;
}
