import { InvalidFileError, type LineError, type Remedy } from '#tabular';

const MAX_AMBIGUITIES = 20;

/** A cell that cannot be read, with the cause in words that follow the cell's text. */
export class CellParseError extends Error {
  constructor(
    message: string,
    readonly remedy?: Remedy,
  ) {
    super(message);
  }
}

/** A cell that reads two ways, unless the rest of the file shows which is meant. */
export class AmbiguousCellError extends CellParseError {
  constructor(
    message: string,
    readonly convention: Convention<string>,
  ) {
    super(`is ambiguous: ${message}`);
  }
}

/** One habit that a file keeps throughout, such as day before month: given as an option, or shown by its cells. */
export class Convention<Choice extends string> {
  /** The line that is being read. */
  line = 0;
  private readonly firstShownAt = new Map<Choice, number>();
  private readonly ambiguities: LineError[] = [];
  private assumed: Choice | undefined;

  constructor(
    private readonly subject: string,
    readonly given?: Choice,
    private readonly remedy?: Remedy,
  ) {}

  /** The cell can only be read this way. */
  show(choice: Choice): void {
    if (this.firstShownAt.has(choice)) return;
    const [other] = this.firstShownAt;
    if (other !== undefined)
      throw InvalidFileError.at(
        this.line,
        `The ${this.subject} here is ${choice}, and on line ${other[1]} it is ${other[0]}.`,
      );
    this.firstShownAt.set(choice, this.line);
  }

  /** The cell was read this way for want of a reason not to. */
  assume(choice: Choice): Choice {
    return (this.assumed = choice);
  }

  recordAmbiguity(message: string): void {
    if (this.ambiguities.length < MAX_AMBIGUITIES)
      this.ambiguities.push({ line: this.line, message, remedy: this.remedy });
  }

  /** At the end of the file: the choice to read it again with, if it has shown one that earlier cells needed. */
  revised(): Choice | undefined {
    const [shown] = this.firstShownAt.keys();
    if (shown === undefined && this.ambiguities.length > 0) throw new InvalidFileError(this.ambiguities);
    return this.ambiguities.length > 0 || (this.assumed ?? shown) !== shown ? shown : undefined;
  }
}
