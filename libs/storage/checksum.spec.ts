import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { scratchFolder } from '../../test/support/processes.ts';
import { checksumOf } from './checksum.js';

const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));

test.each([0, 1, 2 ** 19, 2 ** 20 + 7])(
  'a file of %i bytes has the checksum of a stream of them',
  async (size) => {
    const bytes = Buffer.alloc(size, 'no piece is like the last');
    const path = join(folder, String(size));
    writeFileSync(path, bytes);
    expect(await checksumOf(path)).toBe(await checksumOf(Readable.from([bytes])));
  },
);
