import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { DiskReserve } from './disk-reserve.js';
import type { FileStore } from './file-store.js';
import { FolderStore } from './folder-store.js';
import { S3Store } from './s3-store.js';

/** Without a `reserve`, as in a command that runs once, a folder may fill its disk. */
export function openFileStore(storageUrl: string, reserve?: DiskReserve): FileStore {
  if (storageUrl.startsWith('s3:')) return new S3Store(new URL(storageUrl));
  // As a URL, `file:data` would be /data.
  return new FolderStore(
    storageUrl.startsWith('file:/') ? fileURLToPath(storageUrl) : resolve(storageUrl.slice(5)),
    reserve,
  );
}
