import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { openFileStore } from '#storage';
import { formatLines } from './audience-files.js';
import { mergeLayers, searchLayer } from './layer-reader.js';
import { blankLines } from './line-blanking.js';
import { ListFiles } from './list-files.js';

const folder = mkdtempSync(join(tmpdir(), 'endcap-blanking-'));
const store = openFileStore(`file:${folder}`);
const files = new ListFiles(store);
const { signal } = new AbortController();

afterAll(() => rmSync(folder, { recursive: true }));

test('with whole chunks erased, a file keeps its size, and everyone else is still found', async () => {
  const userIds = Array.from({ length: 6000 }, (_, number) => `${10_000 + number}-${'顧'.repeat(20)}`);
  const content = formatLines(userIds.map((userId) => ({ member: true, version: 1, userId })));
  const layer = { key: 'list.tsv', bytes: Buffer.byteLength(content), base: 0 };
  await files.write(layer.key, [Buffer.from(content)], signal);
  const storedBytes = (await buffer(await store.read(layer.key))).length;
  const erased = new Set([userIds[0], ...userIds.slice(2000, 4500), userIds.at(-1)]);
  const kept = userIds.filter((userId) => !erased.has(userId));
  const holdsErased = async () =>
    (await text(files.read(layer))).split(/[\t\n]/).some((word) => erased.has(word));
  expect(await holdsErased()).toBe(true);

  await blankLines(files, layer, erased, signal);
  expect(await holdsErased()).toBe(false);
  expect((await buffer(await store.read(layer.key))).length).toBe(storedBytes);
  expect((await searchLayer(files, layer, userIds)).map(({ userId }) => userId)).toEqual(kept);
  expect((await Array.fromAsync(mergeLayers(files, [layer]))).flat().map(({ userId }) => userId)).toEqual(
    kept,
  );
});
