import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openFileStore } from '#storage';
import { CHUNK_BYTES, changesKey, chunkCount, readChunk } from './audience-files.js';
import { ListFiles } from './list-files.js';

test('wherever a chunk ends, each line is in exactly one', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'endcap-test-'));
  const files = new ListFiles(openFileStore(`file:${folder}`));
  const wide = '😀'.repeat(15);
  for (let shift = 1; shift <= 66; shift++) {
    const ids = ['x'.repeat(shift), ...Array.from({ length: Math.floor(CHUNK_BYTES / 65) }, () => wide)];
    const content = ids.map((id) => `1\t0\t${id}\n`).join('');
    const key = changesKey({ importId: 'import' });
    const bytes = await files.write(key, [Buffer.from(content)], new AbortController().signal);
    const chunks = await Promise.all(
      Array.from({ length: chunkCount(bytes) }, (_, number) => readChunk(files, { key, bytes }, number)),
    );
    expect(
      chunks
        .flat()
        .map(({ userId }) => userId)
        .join(),
    ).toBe(ids.join());
  }
  rmSync(folder, { recursive: true });
});
