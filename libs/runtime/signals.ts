/**
 * Resolves at the first SIGTERM or SIGINT, or when the launcher has been killed. Later signals change nothing:
 * orchestrators and terminals repeat them, and a shutdown cut short would leave leases out.
 */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(event, () => resolve());
  });
}
