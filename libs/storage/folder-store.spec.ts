import { fstatSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { jest } from '@jest/globals';
import { FolderStore } from './folder-store.js';

const root = mkdtempSync(join(tmpdir(), 'endcap-test-'));
afterAll(() => rmSync(root, { recursive: true }));

test('a write succeeds while other deletes take its empty folder away', async () => {
  const store = new FolderStore(root);
  const writeAndDelete = async (key) => {
    for (let round = 0; round < 400; round++) {
      await store.writeText(key, `round ${round}`);
      await store.delete([key]);
    }
  };
  const outcomes = await Promise.allSettled(['uploads/a', 'uploads/b', 'uploads/c'].map(writeAndDelete));
  expect(outcomes.filter(({ status }) => status === 'rejected')).toEqual([]);
});

test('a write through a link to a missing volume fails', async () => {
  symlinkSync(join(root, 'unmounted'), join(root, 'link'));
  await expect(new FolderStore(join(root, 'link')).writeText('file', 'x')).rejects.toThrow(/ENOENT/);
});

test('a large file is synced as it is written, 2 MB at a time', async () => {
  const megabyte = Buffer.alloc(2 ** 20);
  const folder = await open(root);
  await folder.close();
  const fileHandle = Object.getPrototypeOf(folder);
  const { datasync } = fileHandle;
  const syncedMegabytes = [];
  const spy = jest.spyOn(fileHandle, 'datasync').mockImplementation(function () {
    syncedMegabytes.push(fstatSync(this.fd).size / megabyte.length);
    return datasync.call(this);
  });
  await new FolderStore(root).write('large', Readable.from(Array(7).fill(megabyte)));
  spy.mockRestore();
  expect(syncedMegabytes).toEqual([2, 4, 6]);
});
