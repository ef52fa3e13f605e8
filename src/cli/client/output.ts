export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

export function quote(value: unknown): string {
  return printable(JSON.stringify(value));
}

/** Users' text must not steer the terminal, nor hide in it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function count(value: number): string {
  return value.toLocaleString('en-US');
}
