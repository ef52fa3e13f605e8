import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { Random, times } from '../../../../test/support/random.js';
import { BLOCK_ROWS, BlockFile, DamagedBlockFileError, writeBlockFile } from './block-file.js';
import { decodeColumn, encodeColumn } from './column-codec.js';
import { readIntegers, writeIntegers } from './integer-csv.js';
import { countDistinct, pack, sum } from './tasks.js';

const folder = mkdtempSync(join(tmpdir(), 'endcap-scan-'));
afterAll(() => rmSync(folder, { recursive: true }));
let lastPath = 0;
const newPath = () => join(folder, String(++lastPath));

function csv(names, rows) {
  const path = newPath();
  writeIntegers(
    path,
    names,
    rows.map((row) => names.map((name) => row[name])),
  );
  return path;
}

test('any safe integers are written exactly', () => {
  const random = new Random(1);
  const edges = times(16, (digits) => [10 ** digits - 1, 10 ** digits, 2 ** 53 - 1 - digits]).flat();
  const values = [...edges, ...times(10_000, () => random.int(1, 2 ** 26) * random.int(1, 2 ** 26))];
  const path = csv(
    ['a', 'b'],
    values.map((a) => ({ a, b: -a })),
  );
  expect(readFileSync(path, 'utf8')).toBe(`a,b\n${values.map((a) => `${a},${-a}\n`).join('')}`);
});

test('a column reads back as it was written', () => {
  const value = fc.oneof(
    { arbitrary: fc.nat(255), weight: 20 },
    fc.nat(70_000),
    fc.nat(2 ** 30),
    fc.integer({ min: -(2 ** 21), max: 0 }),
  );
  return fc.assert(
    fc.property(
      fc.array(value, { minLength: 1, maxLength: 300, size: 'max' }),
      fc.boolean(),
      (numbers, isSorted) => {
        const values = Int32Array.from(numbers);
        if (isSorted) values.sort();
        const { shape, bytes } = encodeColumn(values);
        expect([...decodeColumn(shape, bytes.buffer, new Int32Array(300))]).toEqual([...values]);
      },
    ),
    { seed: 1 },
  );
});

test('a block file with any one bit flipped, or cut or zeroed from any byte on, is refused', () => {
  const readAll = (bytes) => {
    const path = newPath();
    writeFileSync(path, bytes);
    using file = new BlockFile(path);
    return file.blocks('amounts').map(({ low }) => [...file.read(low, new Int32Array(8))]);
  };
  const original = newPath();
  writeBlockFile(original, {
    amounts: [{ low: Int32Array.of(5860, 7, 70_000) }, { low: Int32Array.of(1, 2) }],
  });
  const whole = readFileSync(original);
  expect(readAll(whole)).toEqual([
    [5860, 7, 70_000],
    [1, 2],
  ]);
  for (const at of whole.keys()) {
    const flipped = times(8, (bit) => whole.with(at, whole[at] ^ (1 << bit)));
    for (const bytes of [...flipped, whole.subarray(0, at), Buffer.from(whole).fill(0, at)])
      expect(() => readAll(bytes)).toThrow(DamagedBlockFileError);
  }
});

describe('scans of several files, one of them of several blocks', () => {
  const random = new Random(5);
  const sizes = [BLOCK_ROWS + 9000, 4000, 1, 7000];
  const events = sizes.flatMap((size, output) =>
    times(size, () => {
      const session = random.chance(0.1) ? random.int(0, 30_000) : output * 9000 + random.int(1, 9000);
      return {
        output,
        session,
        user: session % 700,
        slot: 100 + output * 2 + (session % 3),
        device: random.int(1, 2),
        facet: random.int(1, 3),
        page: random.int(0, 400),
      };
    }).sort((first, second) => first.session - second.session || first.device - second.device),
  );
  const packed = () => {
    const outputs = sizes.map(newPath);
    pack({ tables: { events: csv(Object.keys(events[0]), events) }, outputs });
    return outputs;
  };
  const paths = packed();
  const lookup = (column, size, valueOf) => ({
    column,
    size,
    path: csv(
      ['number', 'value'],
      times(size, (number) => ({ number, value: valueOf(number) })).filter(({ value }) => value >= 0),
    ),
  });
  const CASES = {
    all: [{ groups: 1, slots: [0, 200], bucketStride: 1, lookups: [] }, () => 0],
    'buckets of one device': [
      {
        groups: 2,
        slots: [101, 104, 107],
        bucketStride: 1,
        lookups: [lookup('device', 3, (device) => (device === 2 ? 0 : -1))],
      },
      ({ slot, device }) => (device !== 2 || slot < 101 || slot >= 107 ? -1 : Number(slot >= 104)),
    ],
    'pages of one facet and device': [
      {
        groups: 300,
        slots: [0, 200],
        bucketStride: 300,
        lookups: [
          lookup('device', 3, (device) => (device === 1 ? 0 : -1)),
          lookup('facet', 4, (facet) => (facet === 1 ? 0 : -1)),
          lookup('page', 401, (page) => page - 101),
        ],
      },
      ({ device, facet, page }) => (device === 1 && facet === 1 ? page - 101 : -1),
    ],
  };
  const expected = (groupOf, measure) =>
    new Map(
      [...Map.groupBy(events, groupOf)]
        .filter(([group]) => group >= 0)
        .map(([group, rows]) => [group, measure(rows)]),
    );
  function added(outputs, column) {
    const totals = new Map();
    for (const table of outputs.map(readIntegers))
      table.grp.forEach((group, row) => totals.set(group, (totals.get(group) ?? 0) + table[column][row]));
    return totals;
  }

  test.each(Object.keys(CASES))(
    'count %s as a set does, however the ids are shared out and whatever the memory',
    (name) => {
      const [grouping, groupOf] = CASES[name];
      const output = newPath();
      sum({ paths, grouping, tables: ['totals', 'events'], columns: ['n'], output });
      expect(added([output], 'n')).toEqual(expected(groupOf, (rows) => rows.length));
      for (const id of ['session', 'user']) {
        for (const [tasks, memoryBytes] of [
          [1, 1e9],
          [3, grouping.groups * 700],
        ]) {
          const outputs = times(tasks, newPath);
          outputs.forEach((path, task) =>
            countDistinct({ paths, grouping, id, task, tasks, memoryBytes, output: path }),
          );
          expect(added(outputs, 'ids')).toEqual(
            expected(groupOf, (rows) => new Set(rows.map((row) => row[id]).filter(Boolean)).size),
          );
        }
      }
    },
  );

  test.each([
    ['cut short', (path) => truncateSync(path, 1000)],
    ['deleted', rmSync],
  ])('refuse a file that was %s', (_, damage) => {
    const [damaged] = packed();
    damage(damaged);
    expect(() =>
      sum({
        paths: [damaged],
        grouping: CASES.all[0],
        tables: ['events'],
        columns: ['n'],
        output: newPath(),
      }),
    ).toThrow(DamagedBlockFileError);
  });
});
