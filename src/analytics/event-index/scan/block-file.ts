import { closeSync, fstatSync, openSync, readSync, writeFileSync } from 'node:fs';
import { type ColumnShape, decodeColumn, encodeColumn, encodedBytes } from './column-codec.js';

// Tables of whole numbers: the blocks' columns, then their list as JSON, then that list's length in four bytes.

/** A few columns of a block fit in the processor's cache together. */
export const BLOCK_ROWS = 65_536;
const MAX_CACHED_FOOTERS = 4000;

export type Columns = Readonly<Record<string, Int32Array>>;

export interface StoredColumn extends ColumnShape {
  readonly offset: number;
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
    return { ...shape, offset: (end += bytes.length) - bytes.length };
  };
  const footer = Buffer.from(
    JSON.stringify(mapValues(tables, (blocks) => blocks.map((block) => mapValues(block, store)))),
  );
  writeFileSync(
    path,
    Buffer.concat([...pieces, footer, new Uint8Array(Uint32Array.of(footer.length).buffer)]),
  );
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

/** Files never change, and each panel of a dashboard reads the same ones. */
const footers = new Map<string, Footer>();
const encoded = new ArrayBuffer(BLOCK_ROWS * 4);

export class BlockFile implements Disposable {
  private descriptor: number | undefined;

  constructor(private readonly path: string) {}

  blocks(table: string): readonly Block[] {
    return (footers.get(this.path) ?? this.readFooter())[table] ?? [];
  }

  /** The answer is the start of `into`. */
  read(column: StoredColumn, into: Int32Array): Int32Array {
    this.fill(new Uint8Array(encoded, 0, encodedBytes(column)), column.offset);
    return decodeColumn(column, encoded, into);
  }

  [Symbol.dispose](): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }

  private readFooter(): Footer {
    const end = fstatSync(this.open()).size - 4;
    const length = this.fill(Buffer.alloc(4), end).readUInt32LE();
    const footer = JSON.parse(
      this.fill(Buffer.alloc(Math.min(length, end)), end - length).toString(),
    ) as Footer;
    if (footers.size >= MAX_CACHED_FOOTERS) footers.clear();
    footers.set(this.path, footer);
    return footer;
  }

  private fill<Bytes extends Uint8Array>(bytes: Bytes, position: number): Bytes {
    if (position < 0 || readSync(this.open(), bytes, 0, bytes.length, position) < bytes.length)
      throw new Error(`${this.path} is damaged.`);
    return bytes;
  }

  private open(): number {
    return (this.descriptor ??= openSync(this.path, 'r'));
  }
}

export function* openEach(paths: readonly string[]): Generator<BlockFile> {
  for (const path of paths) {
    using file = new BlockFile(path);
    yield file;
  }
}
