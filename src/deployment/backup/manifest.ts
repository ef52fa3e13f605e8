import { z } from 'zod';

export const FORMAT_VERSION = 1;
export const MANIFEST_FILE = 'manifest.json';
/** Written last, so an export without it was cut short. `sha256sum --check` reads it. */
export const CHECKSUM_FILE = 'manifest.sha256';

/** The kinds of file in an export. Each kind has a subfolder. */
const FILE_KINDS = ['sql', 'dynamodb', 'queues', 'journals', 'files'] as const;
export type FileKind = (typeof FILE_KINDS)[number];

/** Whether a name stays within the folder that it is joined to. */
export function isSafeName(name: string): boolean {
  return !name.includes('\0') && name.split('/').every((segment) => !/^\.{0,2}$/.test(segment));
}

const exportedFileSchema = z.object({
  kind: z.enum(FILE_KINDS),
  /** A table's or queue's name without the deployment's prefix, a journal's writer, or a file's key. */
  name: z.string().refine(isSafeName),
  bytes: z.int().min(0),
  sha256: z.string(),
  /** How many rows, items or messages it holds. */
  records: z.int().min(0).optional(),
});
export type ExportedFile = z.infer<typeof exportedFileSchema>;

export const manifestSchema = z.object({
  format: z.int(),
  release: z.string(),
  exportedAt: z.iso.datetime(),
  deploymentId: z.string(),
  /** The migrations that the database had run. A restore runs the same ones to make the tables that the rows fit. */
  migrations: z.array(z.string()),
  /** Every file but the manifest and its checksum. */
  parts: z.array(exportedFileSchema),
});
export type Manifest = z.infer<typeof manifestSchema>;

export function pathInExport({ kind, name }: Pick<ExportedFile, 'kind' | 'name'>): string {
  if (kind === 'files') return `files/${name}`;
  return `${kind}/${name}.${kind === 'journals' ? 'sqlite' : 'jsonl.gz'}`;
}

export function totalOf(files: readonly ExportedFile[], measure: 'bytes' | 'records'): number {
  return files.reduce((sum, file) => sum + (file[measure] ?? 0), 0);
}

/** One line of JSON, in which bytes are `{"$base64": "…"}`. */
export function encodeRecord(record: unknown): string {
  const json = JSON.stringify(record, function (this: Record<string, unknown>, key, value: unknown) {
    // `value` has been through Buffer's own toJSON.
    const original = this[key];
    return original instanceof Uint8Array ? { $base64: Buffer.from(original).toString('base64') } : value;
  });
  return `${json}\n`;
}

export function decodeRecord(line: string): unknown {
  if (!line.includes('{"$base64":"')) return JSON.parse(line);
  return JSON.parse(line, (_key, value: { $base64?: unknown } | null) =>
    typeof value?.$base64 === 'string' ? Buffer.from(value.$base64, 'base64') : value,
  );
}
