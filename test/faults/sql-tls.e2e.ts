// Database: sqlite
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { Sql } from '#sql';
import { tlsOptions } from '../../libs/sql/tls-options.js';
import { certificateFor } from '../support/certificate.ts';
import { scratchFolder } from '../support/processes.ts';
import { listen } from '../support/proxies.ts';

const folder = scratchFolder();
const [ours, another] = ['localhost', 'another-customer.test'].map((host) => certificateFor(host, folder));
afterAll(() => rmSync(folder, { recursive: true }));

const SSL_REQUEST_BYTES = 36;

function packet(sequence, body) {
  return Buffer.from(String.fromCharCode(body.length, 0, 0, sequence) + body, 'latin1');
}

/** Version, connection id, salt, capabilities with TLS among them, and the rest of the salt. */
const GREETING = `\x0a8.0.0\0\x01\0\0\0saltsalt\0\x00\x8a\x2d\x02\0\0\0\0${'\0'.repeat(10)}saltsaltsalt\0`;

/** Connects to a server that speaks MySQL as far as the login, and answers the error that the attempt ends with. */
async function connectTo({ cert, key }, query) {
  const server = createServer((socket) => {
    socket.on('error', () => undefined).write(packet(0, GREETING));
    socket.once('readable', () => {
      socket.read(SSL_REQUEST_BYTES);
      const secure = new TLSSocket(socket, { isServer: true, cert, key }).on('error', () => undefined);
      secure.once('data', () => secure.end(packet(3, '\xff\x15\x04#28000The password arrived')));
    });
  });
  const url = `mysql://user:secret@localhost:${await listen(server)}/db?${new URLSearchParams(query)}`;
  const error = await Sql.connect(url, { entities: [], migrations: [] }).catch((thrown) => thrown);
  await once(server.close(), 'close');
  return error.message;
}

test.each([
  ['its own, from a trusted file', ours, { sslCa: ours.file }, /password arrived/],
  ['another host’s, from a trusted file', another, { sslCa: another.file }, /does not match/],
  [
    'another host’s, trusted in the URL',
    another,
    { ssl: JSON.stringify({ ca: String(another.cert) }) },
    /does not match/,
  ],
  ['not in the file', ours, { sslCa: another.file }, /self-signed/],
  ['not from a public authority', ours, { ssl: 'true' }, /self-signed/],
  ['not from RDS', ours, { ssl: 'Amazon RDS' }, /self-signed/],
  [
    'another host’s, which the URL allows',
    another,
    { sslCa: another.file, ssl: '{"verifyIdentity":false}' },
    /password arrived/,
  ],
])('a server whose certificate is %s', async (_, certificate, query, outcome) => {
  expect(await connectTo(certificate, query)).toMatch(outcome);
});

test('the RDS profile checks the host’s name too', () => {
  expect(tlsOptions(new URLSearchParams('ssl=Amazon%20RDS'))).toMatchObject({ verifyIdentity: true });
});

test.each([
  [{ sslCa: `${folder}/missing.pem` }, /ENOENT.*missing\.pem/],
  [{ sslCa: '/dev/null' }, /holds no certificate/],
  [{ sslCa: ours.file, ssl: 'false' }, /sslCa needs TLS/],
  [{ ssl: 'required' }, /ssl must be/],
])('a faulty option stops the start, and never falls back to plain text (%#)', async (query, message) => {
  expect(await connectTo(ours, query)).toMatch(message);
});
