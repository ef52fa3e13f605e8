/** A fault that the operator can mend from the message alone, so commands print it without a stack. */
export class StartupError extends Error {}

/** Stops at data that a later release wrote, which this one might misread or damage. */
export function refuseNewerFormat(subject: string, found: number, supported: number): void {
  if (found > supported) {
    throw new StartupError(
      `${subject} has format version ${found}, and this release of Endcap reads up to ${supported}. Upgrade Endcap.`,
    );
  }
}
