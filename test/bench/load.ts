import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { ADMIN_KEY } from '../support/processes.ts';

// A load generator on bare sockets. It shares the machine with the service, so it must cost next to nothing.

export function httpRequest(method, path, body = '') {
  const content =
    body === '' ? '' : `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n`;
  return `${method} ${path} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ${ADMIN_KEY}\r\n${content}\r\n${body}`;
}

/** Every connection reads into this, which spares the stream and a buffer for each answer. */
const READ_BUFFER = Buffer.alloc(256 * 1024);
/** An idle socket always takes this much at once. */
const MAX_DIRECT_WRITE = 4096;

async function openConnection(url, onAnswer) {
  let received = '';
  let length;
  const callback = (bytes) => {
    received += READ_BUFFER.latin1Slice(0, bytes);
    length ??= lengthOfAnswer(received);
    if (!(received.length >= length)) return;
    const answer = received;
    [received, length] = ['', undefined];
    onAnswer(connection, answer);
  };
  const port = Number(new URL(url).port);
  const socket = connect({
    port,
    host: '127.0.0.1',
    noDelay: true,
    onread: { buffer: READ_BUFFER, callback },
  });
  await once(socket, 'connect');
  const { fd } = socket._handle;
  const send = (request) =>
    request.length <= MAX_DIRECT_WRITE && !socket.destroyed ? writeSync(fd, request) : socket.write(request);
  const connection = { socket, send, dueAt: 0 };
  return connection;
}

/** With its headers. Undefined until they have all come. */
function lengthOfAnswer(text) {
  const bodyStart = text.indexOf('\r\n\r\n') + 4;
  return bodyStart < 4 ? undefined : bodyStart + Number(/content-length: (\d+)/i.exec(text)[1]);
}

/**
 * Sends `next()` for `seconds`, or until `isOver()`. Without `rate`, each connection sends as fast as it is answered.
 * With it, requests fall due on a fixed schedule, and their latency counts from then, so a stall is not hidden.
 */
export async function load(
  url,
  { next, isGood, seconds = Infinity, isOver = () => false, connections = 64, rate },
) {
  const histogram = new Uint32Array(600_000);
  const idle = [];
  let [sent, answered, bad, running] = [0, 0, 0, true];
  let firstBad;
  let startedAt = 0;
  const pump = (now) => {
    while (running && idle.length > 0) {
      const dueAt = rate === undefined ? now : startedAt + (sent * 1000) / rate;
      if (dueAt > now) return;
      // In turn, so that none stays idle until the server closes it.
      const connection = idle.shift();
      connection.dueAt = dueAt;
      sent++;
      connection.send(next());
    }
  };
  const onAnswer = (connection, answer) => {
    const now = performance.now();
    histogram[Math.min(histogram.length - 1, Math.round((now - connection.dueAt) * 10))]++;
    answered++;
    if (!isGood(answer) && bad++ === 0) firstBad = answer.slice(0, 500);
    idle.push(connection);
    pump(now);
  };
  for (let count = 0; count < connections; count++) idle.push(await openConnection(url, onAnswer));

  startedAt = performance.now();
  while (performance.now() - startedAt < seconds * 1000 && !isOver()) {
    pump(performance.now());
    await setTimeout(rate === undefined ? 20 : 1);
  }
  running = false;
  while (idle.length < connections) await setTimeout(1);
  const elapsedSeconds = (performance.now() - startedAt) / 1000;
  for (const { socket } of idle) socket.destroy();
  if (bad > 0)
    console.log(
      `  ${bad} of ${answered} answers were not the expected one. The first: ${JSON.stringify(firstBad)}`,
    );
  const percentile = (share) => percentileOf(histogram, share);
  return {
    histogram,
    count: answered - bad,
    perSecond: (answered - bad) / elapsedSeconds,
    p50: percentile(0.5),
    p90: percentile(0.9),
    p99: percentile(0.99),
  };
}

/** In milliseconds, from a histogram of tenths of one. */
export function percentileOf(histogram, share) {
  const wanted = share * histogram.reduce((sum, count) => sum + count, 0);
  let below = 0;
  return histogram.findIndex((count) => (below += count) >= wanted) / 10;
}

export function addHistograms(histograms) {
  return histograms.reduce((sum, histogram) => sum.map((count, index) => count + histogram[index]));
}

export async function warmLoad(url, options, warmUpSeconds = 3) {
  await load(url, { ...options, seconds: warmUpSeconds });
  return load(url, options);
}

/** Runs several loads in turns of a second, so that a drifting machine favours none. Figures are the turns' medians. */
export async function alternate(loads, seconds) {
  for (const { url, ...options } of loads) await load(url, { ...options, seconds: 5 });
  const turns = loads.map(() => []);
  for (let turn = 0; turn < seconds; turn++)
    for (const [index, { url, ...options }] of loads.entries())
      turns[index].push(await load(url, { ...options, seconds: 1 }));
  const median = (results, figure) =>
    results.map((result) => result[figure]).sort((a, b) => a - b)[results.length >> 1];
  return turns.map((results) => ({ perSecond: median(results, 'perSecond'), p90: median(results, 'p90') }));
}
