import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
