/** Names the option that would mend a fault. Whoever reports the fault words the advice. */
export type Remedy = string;

export interface LineError {
  /** From 1. In a JSON list it is the item's position, and 0 stands for the file as a whole. */
  readonly line: number;
  readonly message: string;
  readonly remedy?: Remedy | undefined;
}

const MAX_ERRORS = 50;
const MAX_QUOTED_LENGTH = 40;

/** The file cannot be taken, for reasons that its author can mend. */
export class InvalidFileError extends Error {
  /** `headings` are those that the file seems to have, where the fault is that the wanted ones are not among them. */
  constructor(
    readonly errors: readonly LineError[],
    readonly headings?: readonly string[],
  ) {
    super(errors[0]?.message);
  }

  static at(line: number, message: string, remedy?: Remedy): InvalidFileError {
    return new InvalidFileError([{ line, message, remedy }]);
  }
}

/** Gathers the faults of several lines, so that one upload shows them all. It stops the reading at fifty. */
export class LineErrors {
  private readonly errors: LineError[] = [];

  add(line: number, message: string, remedy?: Remedy): void {
    this.errors.push({ line, message: message.slice(0, 300), remedy });
    if (this.errors.length >= MAX_ERRORS) this.throwIfAny();
  }

  throwIfAny(): void {
    if (this.errors.length > 0) throw new InvalidFileError(this.errors);
  }
}

/** A short piece of the file, for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

/** The first twenty, for a message. */
export function quoteAll(texts: readonly string[]): string {
  return texts.slice(0, 20).map(quote).join(', ');
}
