import { readdirSync } from 'node:fs';
import { databasesOf, faultFilesByDatabase } from './databases.ts';

test.each([
  ['useStack({ faults: true })', ['mysql']],
  ['(MYSQL_URL ? describe : describe.skip)', ['mysql', 'sqlite']],
  ['stack.proxies.sql?.goDown()', ['mysql', 'sqlite']],
  ['stack.filesFolder && statSync(path)', ['mysql', 'sqlite']],
  ['useStack({ s3: false }); stack.filesFolder', ['mysql']],
  ['// Database: sqlite\nstack.filesFolder', ['sqlite']],
  ['// Database: mysql\n(MYSQL_URL ? describe : describe.skip)', ['mysql']],
])('%j runs on %j', (source, databases) => {
  expect(databasesOf('a.e2e.ts', source)).toEqual(databases);
});

test.each([
  ['// Database: sqlite\nif (MYSQL_URL) test()', 'its code for mysql would never run'],
  ['// Database: mysql\nif (!MYSQL_URL) test()', 'its code for sqlite would never run'],
  ['// Database: mysql\nif (MYSQL_URL) return;', 'its code for sqlite would never run'],
  ['// Database: mysql\n(MYSQL_URL ? test.skip : test)', 'its code for sqlite would never run'],
  ['// Database: mysql\nstack.filesFolder', 'its code for sqlite would never run'],
  ['// Database: postgres', 'neither mysql nor sqlite'],
])('%j is refused', (source, message) => {
  expect(() => databasesOf('a.e2e.ts', source)).toThrow(message);
});

test('every fault file runs on a database', () => {
  const { mysql, sqlite } = faultFilesByDatabase();
  const all = readdirSync(import.meta.dirname, { recursive: true }).filter((name) =>
    name.endsWith('.e2e.ts'),
  );
  expect(new Set([...mysql, ...sqlite])).toEqual(new Set(all));
});
