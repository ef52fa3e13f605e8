import { Presets, SingleBar } from 'cli-progress';

/** A bar on standard error, which leaves standard output to the result. Without a terminal, it prints a line now and then. */
export class ProgressBar implements Disposable {
  private readonly bar = new SingleBar(
    {
      format: '{bar} {percentage}%  {step}',
      stream: process.stderr,
      noTTYOutput: true,
      notTTYSchedule: 5000,
    },
    Presets.shades_classic,
  );

  constructor(step: string) {
    this.bar.start(1, 0, { step });
  }

  show(step: string, share: number): void {
    this.bar.update(share, { step });
  }

  [Symbol.dispose](): void {
    this.bar.stop();
  }
}
