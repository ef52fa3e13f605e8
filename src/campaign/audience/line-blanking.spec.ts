import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openFileStore } from '#storage';
import { formatLines } from './audience-files.js';
import { mergeLayers, searchLayer } from './layer-reader.js';
import { blankLines, holdsAnyOf } from './line-blanking.js';

const folder = mkdtempSync(join(tmpdir(), 'endcap-blanking-'));
const files = openFileStore(`file:${folder}`);

afterAll(() => rmSync(folder, { recursive: true }));

test('with whole chunks erased, a file keeps its size, and everyone else is still found', async () => {
  const userIds = Array.from({ length: 6000 }, (_, number) => `${10_000 + number}-${'顧'.repeat(20)}`);
  const content = formatLines(userIds.map((userId) => ({ member: true, version: 1, userId })));
  const layer = { key: 'list.tsv', bytes: Buffer.byteLength(content), base: 0 };
  await files.writeText(layer.key, content);
  const erased = new Set([userIds[0], ...userIds.slice(2000, 4500), userIds.at(-1)]);
  const kept = userIds.filter((userId) => !erased.has(userId));
  expect(await holdsAnyOf(files, layer.key, erased)).toBe(true);

  await blankLines(files, layer.key, erased, new AbortController().signal);
  expect(await holdsAnyOf(files, layer.key, erased)).toBe(false);
  expect(Buffer.byteLength(await files.readText(layer.key))).toBe(layer.bytes);
  expect((await searchLayer(files, layer, userIds)).map(({ userId }) => userId)).toEqual(kept);
  expect((await Array.fromAsync(mergeLayers(files, [layer]))).flat().map(({ userId }) => userId)).toEqual(
    kept,
  );
});
