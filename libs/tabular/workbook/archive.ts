import { setImmediate } from 'node:timers/promises';
import { TextDecoder, getBOMEncoding } from '@exodus/bytes/encoding.js';
import { SaxesParser } from 'saxes';
import { type Entry, type ZipFile, openPromise } from 'yauzl';
import { errorMessage } from '#core';
import { InvalidFileError } from '../file-errors.js';

export const MAX_WORKBOOK_BYTES = 2 * 2 ** 30;
const MAX_PARTS = 10_000;
/** The parser holds a tag or a text until it ends, and an element until it closes. */
const MAX_BYTES_BETWEEN_TAGS = 2 ** 20;
const MAX_DEPTH = 64;

export type Attributes = Readonly<Record<string, string | undefined>>;

/** Hears of elements by their names without a prefix. */
export interface XmlListener {
  open?(name: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
}

/** The zip archive of XML parts that a workbook is. */
export class Archive implements Disposable {
  private constructor(
    private readonly zip: ZipFile,
    private readonly parts: ReadonlyMap<string, Entry>,
    private readonly signal: AbortSignal,
  ) {}

  /** Sizes are judged as declared, before anything is unpacked. A part that outgrows its own is cut off as damaged. */
  static async open(path: string, signal: AbortSignal): Promise<Archive> {
    let zip: ZipFile | undefined;
    try {
      zip = await openPromise(path, { autoClose: false });
      if (zip.entryCount > MAX_PARTS) throw unreadable(`it has over ${MAX_PARTS} parts`);
      const entries = await Array.fromAsync(zip.eachEntry());
      if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > MAX_WORKBOOK_BYTES)
        throw workbookTooLarge();
      return new Archive(zip, new Map(entries.map((entry) => [entry.fileName.toLowerCase(), entry])), signal);
    } catch (error) {
      zip?.close();
      throw asFileError(error);
    }
  }

  has(part: string): boolean {
    return this.parts.has(part.toLowerCase());
  }

  sizeOf(part: string): number {
    return this.entry(part).uncompressedSize;
  }

  /** Parses a part a piece at a time, and yields after each the share that is done. */
  async *scan(part: string, listener: XmlListener): AsyncGenerator<number> {
    let [bytes, bytesAtLastTag, depth] = [0, 0, 0];
    const parser = new SaxesParser({ position: false, xmlns: false } as const);
    parser.on('opentag', ({ name, attributes }) => {
      bytesAtLastTag = bytes;
      if (++depth > MAX_DEPTH) throw unreadable('its XML is nested too deeply');
      listener.open?.(localName(name), attributes);
    });
    parser.on('closetag', ({ name }) => {
      depth--;
      listener.close?.(localName(name));
    });
    parser.on('text', (text) => listener.text?.(text));
    parser.on('cdata', (text) => listener.text?.(text));
    try {
      for await (const piece of this.read(part)) {
        if ((bytes += piece.bytes) - bytesAtLastTag > MAX_BYTES_BETWEEN_TAGS)
          throw unreadable('a cell or a tag in it is longer than any spreadsheet writes');
        parser.write(piece.text);
        yield bytes / this.sizeOf(part);
      }
      parser.close();
    } catch (error) {
      this.signal.throwIfAborted();
      throw asFileError(error);
    }
  }

  /** A part's text a piece at a time, each with the bytes that it took. */
  async *read(part: string): AsyncGenerator<{ text: string; bytes: number }> {
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    try {
      for await (const piece of (await this.zip.openReadStreamPromise(
        this.entry(part),
      )) as AsyncIterable<Buffer>) {
        decoder ??= new TextDecoder(getBOMEncoding(piece) ?? 'utf-8', { fatal: true });
        yield { text: decoder.decode(piece, { stream: true }), bytes: piece.length };
        await setImmediate(undefined, { signal: this.signal });
      }
    } catch (error) {
      this.signal.throwIfAborted();
      throw asFileError(error);
    }
  }

  /** Parses a part of which the listener keeps much in memory. */
  async load(part: string, maxBytes: number, listener: XmlListener): Promise<void> {
    if (this.sizeOf(part) > maxBytes) {
      throw InvalidFileError.at(
        0,
        `Unpacked, the workbook's ${part} is larger than ${maxBytes / 2 ** 20} MiB. Save the sheet as CSV.`,
      );
    }
    await Array.fromAsync(this.scan(part, listener));
  }

  [Symbol.dispose](): void {
    this.zip.close();
  }

  private entry(part: string): Entry {
    const entry = this.parts.get(part.toLowerCase());
    if (entry === undefined) throw unreadable(`it has no ${part.slice(0, 100)}`);
    return entry;
  }
}

export function workbookTooLarge(): InvalidFileError {
  return InvalidFileError.at(0, 'Unpacked, the workbook is larger than 2 GiB. Save the sheet as CSV.');
}

export function unreadable(cause: string): InvalidFileError {
  return InvalidFileError.at(
    0,
    `The file cannot be read as an .xlsx workbook: ${cause}. If it is an .xls, .xlsb or .ods file, or has a password, save it as a plain .xlsx or as CSV.`,
  );
}

/** A failure of the disk is not the file's fault. */
function asFileError(error: unknown): unknown {
  if (error instanceof InvalidFileError || (error as { syscall?: string }).syscall !== undefined)
    return error;
  return unreadable(`it is damaged or of another kind (${errorMessage(error).slice(0, 100)})`);
}

function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}
