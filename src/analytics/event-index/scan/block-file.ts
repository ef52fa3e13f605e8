import { closeSync, fstatSync, openSync, readSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { type ColumnShape, decodeColumn, encodeColumn, encodedBytes } from './column-codec.js';

// A block file holds tables of whole numbers. First come the columns of each block. Then comes the footer, a JSON list
// of those columns with a CRC-32 for each. The last eight bytes are the footer's own length and CRC-32.

/** A few columns of a block fit in the processor's cache together. */
export const BLOCK_ROWS = 65_536;
const TRAILER_BYTES = 8;
const MAX_CACHED_FOOTERS = 4000;

export type Columns = Readonly<Record<string, Int32Array>>;

export interface StoredColumn extends ColumnShape {
  readonly offset: number;
  readonly checksum: number;
}

export class DamagedBlockFileError extends Error {
  constructor(readonly damagedPath: string) {
    super(`${damagedPath} is missing or cut short, or fails its checksum.`);
  }
}

export type Block = Readonly<Record<string, StoredColumn | undefined>>;

type Footer = Readonly<Record<string, readonly Block[] | undefined>>;

/** `tables` has the blocks of each table. No column is empty, or longer than `BLOCK_ROWS`. */
export function writeBlockFile(path: string, tables: Readonly<Record<string, readonly Columns[]>>): void {
  const pieces: Uint8Array[] = [];
  let end = 0;
  const store = (values: Int32Array): StoredColumn => {
    const { shape, bytes } = encodeColumn(values);
    pieces.push(bytes);
    return { ...shape, offset: (end += bytes.length) - bytes.length, checksum: crc32(bytes) };
  };
  const footer = Buffer.from(
    JSON.stringify(mapValues(tables, (blocks) => blocks.map((block) => mapValues(block, store)))),
  );
  const trailer = Buffer.alloc(TRAILER_BYTES);
  trailer.writeUInt32LE(footer.length, 0);
  trailer.writeUInt32LE(crc32(footer), 4);
  writeFileSync(path, Buffer.concat([...pieces, footer, trailer]));
}

export function toBlocks(columns: Columns): Columns[] {
  const rows = Object.values(columns)[0]?.length ?? 0;
  return Array.from({ length: Math.ceil(rows / BLOCK_ROWS) }, (_, block) =>
    sliceRows(columns, block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS),
  );
}

export function sliceRows(columns: Columns, from: number, to: number): Columns {
  return mapValues(columns, (values) => values.subarray(from, to));
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)]));
}

/** Footers are kept, since files never change, and each panel of a dashboard reads the same ones. */
const footers = new Map<string, Footer>();
const encoded = new ArrayBuffer(BLOCK_ROWS * 4);

export class BlockFile implements Disposable {
  private descriptor: number | undefined;

  constructor(readonly path: string) {}

  blocks(table: string): readonly Block[] {
    return (footers.get(this.path) ?? this.readFooter())[table] ?? [];
  }

  /** Checks the column, decodes it into the start of `into`, and answers that stretch. */
  read(column: StoredColumn, into: Int32Array): Int32Array {
    const bytes = this.fill(new Uint8Array(encoded, 0, encodedBytes(column)), column.offset);
    this.expect(crc32(bytes) === column.checksum);
    return decodeColumn(column, encoded, into);
  }

  [Symbol.dispose](): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }

  private readFooter(): Footer {
    const end = fstatSync(this.open()).size - TRAILER_BYTES;
    const trailer = this.fill(Buffer.alloc(TRAILER_BYTES), end);
    const length = trailer.readUInt32LE(0);
    // A trailer of zeros would pass for an empty footer and its checksum.
    this.expect(length > 0 && length <= end);
    const json = this.fill(Buffer.alloc(length), end - length);
    this.expect(crc32(json) === trailer.readUInt32LE(4));
    const footer = JSON.parse(json.toString()) as Footer;
    if (footers.size >= MAX_CACHED_FOOTERS) footers.clear();
    footers.set(this.path, footer);
    return footer;
  }

  private fill<Bytes extends Uint8Array>(bytes: Bytes, position: number): Bytes {
    this.expect(position >= 0 && readSync(this.open(), bytes, 0, bytes.length, position) === bytes.length);
    return bytes;
  }

  private expect(isWhole: boolean): void {
    if (!isWhole) throw new DamagedBlockFileError(this.path);
  }

  private open(): number {
    try {
      return (this.descriptor ??= openSync(this.path, 'r'));
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ENOENT' ? new DamagedBlockFileError(this.path) : error;
    }
  }
}

export function* openEach(paths: readonly string[]): Generator<BlockFile> {
  for (const path of paths) {
    using file = new BlockFile(path);
    yield file;
  }
}
