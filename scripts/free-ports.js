// Usage: free-ports.js COUNT
//
// Prints free ports on loopback. They lie below the range that the system hands out, so that no other test is given
// one while its server is still starting, or starting again.
import { once } from 'node:events';
import { createServer } from 'node:net';

const count = Number(process.argv[2]);
const ports = [];
for (let port = 20_000 + (process.pid % 3000) * 4; ports.length < count; port++) {
  const listening = once(createServer().listen(port, '127.0.0.1').unref(), 'listening');
  await listening.then(
    () => ports.push(port),
    () => undefined,
  );
}
console.log(ports.join(' '));
