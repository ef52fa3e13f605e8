import { createHash, hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable, pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { readJson } from '#core';
import { StartupError, refuseNewerFormat } from '#runtime';
import { isMissingFile } from '#storage';
import {
  CHECKSUM_FILE,
  FORMAT_VERSION,
  MANIFEST_FILE,
  type Manifest,
  type ExportedFile,
  type FileKind,
  decodeRecord,
  manifestSchema,
  pathInExport,
} from './manifest.js';
import type { Step } from './progress.js';

const BLOCK_BYTES = 2 ** 20;
const formatSchema = z.object({ format: z.int() });

/** Reads an export's folder. Whatever it reads is checked against the manifest. */
export class ExportReader {
  private constructor(
    private readonly root: string,
    readonly manifest: Manifest,
    /** The manifest's SHA-256. The manifest holds that of every file, so this identifies the whole export. */
    readonly checksum: string,
  ) {}

  static async open(root: string): Promise<ExportReader> {
    const [bytes, recorded] = await Promise.all(
      [MANIFEST_FILE, CHECKSUM_FILE].map((name) => readFile(join(root, name)).catch(ifMissing)),
    );
    if (bytes === undefined || recorded === undefined) {
      throw new StartupError(
        `${root} is not an export, or one that was cut short: it has no ${bytes ? CHECKSUM_FILE : MANIFEST_FILE}.`,
      );
    }
    const checksum = hash('sha256', bytes);
    if (!recorded.toString().startsWith(checksum))
      throw damaged(root, `${MANIFEST_FILE} does not match ${CHECKSUM_FILE}`);
    const text = bytes.toString();
    refuseNewerFormat(`The export ${root}`, readJson(text, formatSchema)?.format ?? 0, FORMAT_VERSION);
    const manifest = readJson(text, manifestSchema);
    if (manifest === undefined) throw damaged(root, `${MANIFEST_FILE} is not an export's manifest`);
    return new ExportReader(root, manifest, checksum);
  }

  filesOf(kind: FileKind): ExportedFile[] {
    return this.manifest.parts.filter((file) => file.kind === kind);
  }

  /** Checks every file. Sizes are compared first, so that an incomplete copy is refused without reading it all. */
  async verify(step: Step): Promise<void> {
    for (const file of this.manifest.parts) {
      const size = (await stat(join(this.root, pathInExport(file))).catch(ifMissing))?.size;
      if (size === file.bytes) continue;
      const fault = size === undefined ? 'is missing' : `has ${size} bytes, not ${file.bytes}`;
      throw damaged(this.root, `${pathInExport(file)} ${fault}`);
    }
    for (const file of this.manifest.parts)
      for await (const block of this.blocks(file)) step.advance(block.length);
  }

  /** The stream fails at its end if the file does not match its checksum. */
  read(file: ExportedFile): Readable {
    return Readable.from(this.blocks(file), { objectMode: false });
  }

  /** The rows, items or messages of one table or queue, in batches of about a megabyte. */
  async *recordsOf<Record>(kind: FileKind, name: string): AsyncGenerator<Record[]> {
    const file = this.filesOf(kind).find((some) => some.name === name);
    if (file === undefined) return;
    // A failure of either stream reaches the loop below.
    const text = pipeline(this.read(file), createGunzip({ chunkSize: BLOCK_BYTES }), () => undefined);
    let rest = '';
    for await (const block of text.setEncoding('utf8') as AsyncIterable<string>) {
      // Not readline, which also ends a line at U+2028 in a user's text.
      const lines = (rest + block).split('\n');
      rest = lines.pop() ?? '';
      if (lines.length > 0) yield lines.map(decodeRecord) as Record[];
    }
  }

  private async *blocks(file: ExportedFile): AsyncGenerator<Buffer> {
    const digest = createHash('sha256');
    const content = createReadStream(join(this.root, pathInExport(file)), { highWaterMark: BLOCK_BYTES });
    for await (const block of content as AsyncIterable<Buffer>) {
      digest.update(block);
      yield block;
    }
    if (digest.digest('hex') !== file.sha256)
      throw damaged(this.root, `${pathInExport(file)} does not match its checksum`);
  }
}

function damaged(root: string, fault: string): StartupError {
  return new StartupError(`The export ${root} is damaged: ${fault}. Copy it again, or make a new one.`);
}

function ifMissing(error: unknown): undefined {
  if (isMissingFile(error) || (error as { code?: string }).code === 'ENOTDIR') return undefined;
  throw error;
}
