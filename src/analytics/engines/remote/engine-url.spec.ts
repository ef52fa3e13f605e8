import { parseEngineUrl } from './engine-url.js';

test.each([
  ['trino://t.example/hive/endcap', { origin: 'http://t.example:8080', user: 'endcap', password: undefined }],
  ['trino://ana@[::1]:9000/Hive/Sales/', { origin: 'http://[::1]:9000', user: 'ana', schema: 'sales' }],
  ['trino://t.example/hive/endcap?tls=true', { origin: 'https://t.example:443', password: undefined }],
  ['trino://ana:p%40ss%2F@t.example:8443/hive/e', { origin: 'https://t.example:8443', password: 'p@ss/' }],
  ['athena://Reports/endcap', { workgroup: 'Reports', database: 'endcap', outputLocation: undefined }],
  ['athena://primary/endcap?output=s3://bucket/a/', { outputLocation: 's3://bucket/a/' }],
])('%s is read', (url, address) => {
  expect(parseEngineUrl(url)).toMatchObject(address);
});

test.each([
  ['https://ana:secret@t.example/hive/endcap', 'must look like trino://'],
  ['trino://ana:secret@t.example/hive', 'must look like trino://'],
  ['trino://ana:secret@t.example/hive/a"b', 'must look like trino://'],
  ['trino://t.example/hive/endcap?password=secret', 'must look like trino://'],
  ['trino://ana:12/secret@t.example/hive/endcap', 'must look like trino://'],
  ['trino://ana:secret@t.example/hive/endcap?tls=false', 'only sent over TLS'],
  ['trino://ana:secret@t.example/hive/endcap?tls=yes', 'true or false'],
  ['trino://ana:secret%@t.example/hive/endcap', 'percent-encoded'],
  ['trino://ana:secret€@t.example/hive/endcap', 'only Latin-1'],
  ['trino://ana%3Asecret@t.example/hive/endcap', 'the user must be'],
  ['athena://key:secret@primary/endcap', 'takes no credentials'],
  ['athena://primary', 'must look like athena://'],
  ['athena://primary/endcap?output=/secret', 'output must look like'],
])('%s is refused, and not repeated', (url, rule) => {
  expect(() => parseEngineUrl(url)).toThrow(rule);
  expect(() => parseEngineUrl(url)).not.toThrow('secret');
});
