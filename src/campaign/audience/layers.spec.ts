import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compareCodePoints } from '#core';
import { openFileStore } from '#storage';
import { Random, times } from '../../../test/support/random.ts';
import { formatLines } from './audience-files.js';
import { mergeLayers, searchLayer } from './layer-reader.js';
import { layersToMerge } from './layers.js';
import { ListFiles } from './list-files.js';

const folder = mkdtempSync(join(tmpdir(), 'endcap-test-'));
const files = new ListFiles(openFileStore(`file:${folder}`));
afterAll(() => rmSync(folder, { recursive: true }));

// UTF-16 would order the last two the other way round.
const USERS = times(9000, (number) => `${['u', '～', '😀'][number % 3]}${'-'.repeat(80)}${number}`).sort(
  compareCodePoints,
);

async function stored(key, lines, version) {
  const bytes = await files.write(key, [Buffer.from(formatLines(lines))], new AbortController().signal);
  return { key, bytes, version };
}

test("merged layers give each user's newest line, in order", async () => {
  const random = new Random(1);
  const [newest, layers] = [new Map(), []];
  for (const [index, share] of [0.9, 0, 0.001, 0.7, 0.05].entries()) {
    const version = index + 1;
    const lines = USERS.filter(() => random.chance(share)).map((userId) => ({
      member: random.chance(0.5),
      version,
      userId,
    }));
    for (const line of lines) newest.set(line.userId, line);
    const isMerged = index === 0;
    layers.push(
      await (isMerged
        ? stored('merged', lines)
        : stored(
            `changes-${version}`,
            lines.map((line) => ({ ...line, version: 0 })),
            version,
          )),
    );
  }
  const merged = (await Array.fromAsync(mergeLayers(files, layers))).flat();
  expect(formatLines(merged)).toBe(formatLines(USERS.flatMap((userId) => newest.get(userId) ?? [])));
});

test('a search finds the users that a layer has, wherever they are in it', async () => {
  const lines = USERS.filter((_, index) => index % 2 === 1).map((userId) => ({
    member: true,
    version: 1,
    userId,
  }));
  expect(formatLines(await searchLayer(files, await stored('searched', lines), USERS))).toBe(
    formatLines(lines),
  );
});

/** Adds layers one by one, as imports do. */
function grow(start, sizes) {
  const layers = start.map((bytes) => ({ bytes }));
  const [mergedSizes, depths] = [[], []];
  for (const size of sizes) {
    layers.push({ bytes: size });
    const merged = layersToMerge(layers);
    const bytes = merged.reduce((sum, layer) => sum + layer.bytes, 0);
    if (merged.length > 0) layers.splice(-merged.length, Infinity, { bytes });
    mergedSizes.push(bytes);
    depths.push(layers.length);
  }
  return { mergedSizes, depth: Math.max(...depths) };
}

test('a week of adding one user a minute to ten million stores little each time, and keeps the layers few', () => {
  const { mergedSizes, depth } = grow(
    [200e6],
    times(7 * 1440, () => 20),
  );
  expect(Math.max(...mergedSizes)).toBeLessThan(1e6);
  expect(mergedSizes.reduce((sum, bytes) => sum + bytes)).toBeLessThan(10e6);
  expect(depth).toBeLessThan(32);
});

test('a year of daily changes is copied only a few times', () => {
  const { mergedSizes, depth } = grow(
    [200e6],
    times(365, () => 4e6),
  );
  expect(mergedSizes.reduce((sum, bytes) => sum + bytes)).toBeLessThan(5 * (200e6 + 365 * 4e6));
  expect(depth).toBeLessThan(32);
});

test('a deep stack of layers is merged by the next import', () => {
  expect(
    grow(
      times(500, () => 4e6),
      [20],
    ).depth,
  ).toBeLessThan(32);
});
