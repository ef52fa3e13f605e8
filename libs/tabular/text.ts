import { Readable, pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { TextDecoder, getBOMEncoding } from '@exodus/bytes/encoding.js';
import { InvalidFileError } from './file-errors.js';

const MAX_UNPACKED_BYTES = 8 * 2 ** 30;
export const MAX_LINE_LENGTH = 64 * 1024;
/** Parsing one piece holds the event loop for a few milliseconds. */
const PIECE_BYTES = 16 * 1024;

const SAMPLE_LENGTH = 2 * MAX_LINE_LENGTH;
export const LINE_BREAK = /\r\n|\n|\r/;

export interface TextFormat {
  readonly gzip: boolean;
  readonly charset: string;
}

/** Unpacks and decodes. The encoding is the byte-order mark's, or else `charset`. */
export async function* readText(
  content: AsyncIterable<Buffer>,
  { gzip, charset }: TextFormat,
): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let bytes = 0;
  let line = 1;
  const decode = (piece?: Buffer): string => {
    try {
      return decoder?.decode(piece, { stream: piece !== undefined }) ?? '';
    } catch {
      const lenient = new TextDecoder(decoder?.encoding).decode(piece);
      // A piece may start inside a character, which is not the fault.
      const before = lenient.slice(0, Math.max(0, lenient.indexOf('\ufffd', bytes > PIECE_BYTES ? 3 : 0)));
      throw InvalidFileError.at(
        line + countLineFeeds(before),
        `The file is not valid ${decoder?.encoding}.`,
        'name_charset',
      );
    }
  };
  for await (const block of gzip ? unpack(content) : content) {
    if (decoder === undefined) refuseBinary(block);
    decoder ??= new TextDecoder(getBOMEncoding(block) ?? charset, { fatal: true });
    for (let start = 0; start < block.length; start += PIECE_BYTES) {
      const piece = block.subarray(start, start + PIECE_BYTES);
      if ((bytes += piece.length) > MAX_UNPACKED_BYTES)
        throw InvalidFileError.at(0, 'Unpacked, the file is larger than 8 GiB.');
      const text = decode(piece);
      line += countLineFeeds(text);
      yield text;
    }
  }
  yield decode();
}

/** The start of the text to look at, and all of it to read afterwards. */
export async function peek(
  text: AsyncGenerator<string>,
): Promise<{ sample: string; whole: AsyncGenerator<string> }> {
  let sample = '';
  while (sample.length < SAMPLE_LENGTH) {
    const piece = await text.next();
    if (piece.done) break;
    sample += piece.value;
  }
  if (sample.length >= SAMPLE_LENGTH && !LINE_BREAK.test(sample)) throw lineTooLong(1);
  async function* whole(): AsyncGenerator<string> {
    yield sample;
    yield* text;
  }
  return { sample, whole: whole() };
}

/** The text's lines in batches, each with the number of its first. */
export async function* readLines(
  text: AsyncIterable<string>,
): AsyncGenerator<{ firstLine: number; lines: string[] }> {
  let firstLine = 1;
  let rest = '';
  for await (const piece of text) {
    const pending = rest + piece;
    // A final CR may be the first half of a CRLF.
    const heldBack = pending.endsWith('\r') ? '\r' : '';
    const lines = pending.slice(0, pending.length - heldBack.length).split(LINE_BREAK);
    rest = lines.pop() + heldBack;
    const long = [...lines, rest].findIndex((line) => line.length > MAX_LINE_LENGTH);
    if (long >= 0) throw lineTooLong(firstLine + long);
    yield { firstLine, lines };
    firstLine += lines.length;
  }
  yield { firstLine, lines: [rest] };
}

export function lineTooLong(line: number): InvalidFileError {
  return InvalidFileError.at(
    line,
    `The line is longer than ${MAX_LINE_LENGTH} characters, or a quote in it is never closed.`,
  );
}

export function countLineFeeds(text: string): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) count++;
  return count;
}

export async function* unpack(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield* pipeline(Readable.from(content), createGunzip(), () => undefined);
  } catch (error) {
    if (!(error as { code?: string }).code?.startsWith('Z_')) throw error;
    throw InvalidFileError.at(0, 'The body is cut short, or is not gzip as its Content-Encoding says.');
  }
}

function refuseBinary(start: Buffer): void {
  const signature = start.toString('hex', 0, 4);
  if (signature === '504b0304')
    throw InvalidFileError.at(0, 'This is a workbook or a zip archive, and not text.', 'declare_workbook');
  if (signature === 'd0cf11e0')
    throw InvalidFileError.at(
      0,
      'This is an .xls workbook, or one with a password. Save it as a plain .xlsx or as CSV.',
    );
  if (signature.startsWith('1f8b')) {
    throw InvalidFileError.at(0, 'This is a gzip file.', 'declare_gzip');
  }
}
