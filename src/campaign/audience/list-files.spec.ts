import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { openFileStore } from '#storage';
import { Random, times } from '../../../test/support/random.ts';
import { BLOCK_BYTES } from './block-checksums.js';
import { ListFiles } from './list-files.js';

const folder = mkdtempSync(join(tmpdir(), 'endcap-test-'));
const files = new ListFiles(openFileStore(`file:${folder}`));
afterAll(() => rmSync(folder, { recursive: true }));

const DAMAGED = { type: { code: 'damaged_file' } };
const random = new Random(1);
const contentOf = (bytes) => Buffer.from(times(bytes, (index) => (index * 7 + (index >> 8)) % 251));

async function stored(key, content) {
  const pieces = [content.subarray(0, 1000), content.subarray(1000)];
  const bytes = await files.write(key, pieces, new AbortController().signal);
  const path = join(folder, key);
  return { file: { key, bytes }, path, whole: readFileSync(path) };
}

test.each([0, 1, BLOCK_BYTES, BLOCK_BYTES + 1, 40 * BLOCK_BYTES - 1])(
  'any range of a file of %d bytes reads as it was written',
  async (size) => {
    const content = contentOf(size);
    const { file } = await stored('ranges', content);
    expect((await buffer(files.read(file))).equals(content)).toBe(true);
    const edges = [
      0,
      1,
      BLOCK_BYTES - 1,
      BLOCK_BYTES,
      17 * BLOCK_BYTES + 5,
      Math.max(0, size - 1),
      size + 99,
    ];
    for (const start of edges)
      for (const end of edges.filter((edge) => edge >= start))
        expect(
          (await buffer(files.read(file, { start, end }))).equals(content.subarray(start, end + 1)),
        ).toBe(true);
  },
);

test('a flipped bit or a cut is noticed wherever it is, and only by the reads that need those bytes', async () => {
  const content = contentOf(2 * BLOCK_BYTES + 30);
  const { file, path, whole } = await stored('damaged', content);
  const storedBlock = BLOCK_BYTES + 9;
  const nearEdges = [0, storedBlock, 2 * storedBlock, whole.length - 12].flatMap((edge) =>
    times(12, (offset) => edge + offset),
  );
  for (const place of [...nearEdges, storedBlock - 1, 2000]) {
    const flipped = whole.with(place, whole[place] ^ random.pick([1, 2, 4, 8, 16, 32, 64, 128]));
    for (const damaged of [flipped, whole.subarray(0, place)]) {
      writeFileSync(path, damaged);
      await expect(buffer(files.read(file))).rejects.toMatchObject(DAMAGED);
      const start = await buffer(files.read(file, { start: 0, end: 9 })).catch(() => undefined);
      expect(start).toEqual(place < storedBlock ? undefined : content.subarray(0, 10));
    }
  }
});

test("a missing file, another file's content and swapped blocks are noticed", async () => {
  const { file, path, whole } = await stored('first', contentOf(2 * BLOCK_BYTES));
  const half = whole.length / 2;
  const other = await stored('second', contentOf(2 * BLOCK_BYTES));
  for (const wrong of [other.whole, Buffer.concat([whole.subarray(half), whole.subarray(0, half)])]) {
    writeFileSync(path, wrong);
    await expect(buffer(files.read(file))).rejects.toMatchObject(DAMAGED);
  }
  rmSync(path);
  await expect(buffer(files.read(file))).rejects.toMatchObject(DAMAGED);
});
