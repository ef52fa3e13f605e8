import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { buffer } from 'node:stream/consumers';

export const THROTTLED = {
  status: 400,
  json: {
    __type: 'com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException',
    message: 'Slow down',
  },
};

/** A rule for SQS, under which a queue still takes messages and gives none out. */
export function unreadQueue(name) {
  return ({ operation, input }) =>
    operation === 'ReceiveMessage' && input.QueueUrl.endsWith(`-${name}`) ? 'lose-request' : undefined;
}

export async function listen(server, port = 0) {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return server.address().port;
}

/**
 * Stands between the service and a stand-in. `rule` sees each call, `{ operation, input, text, forward }`, and
 * answers what becomes of it: nothing to pass it on, `lose-request`, `lose-reply`, `hang`, `stall` or `cut`
 * (after the headers), or a reply of its own.
 */
export class FaultyProxy {
  rule = undefined;
  url;
  #target;
  #agent = new Agent({ keepAlive: true });
  #server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    this.#handle(incoming, outgoing).catch(() => outgoing.destroy());
  });

  static async start(target, port = 0) {
    const proxy = new FaultyProxy();
    proxy.#target = target;
    proxy.url = `http://127.0.0.1:${await listen(proxy.#server, port)}`;
    return proxy;
  }

  /** Drops the calls under way too, long polls among them. */
  goDown() {
    this.rule = () => 'lose-request';
    this.#server.closeAllConnections();
  }

  heal() {
    this.rule = undefined;
  }

  stop() {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }

  async #handle(incoming, outgoing) {
    const body = await buffer(incoming);
    const operation = incoming.headers['x-amz-target']?.split('.')[1] ?? `${incoming.method} ${incoming.url}`;
    const forward = (input) => this.#forward(incoming, input === undefined ? body : JSON.stringify(input));
    const text = this.rule ? body.toString() : '';
    const call = {
      operation,
      text,
      forward,
      get input() {
        return JSON.parse(text);
      },
    };
    const fate = await this.rule?.(call);
    if (fate === 'hang') return;
    if (fate === 'stall') return void outgoing.writeHead(200, { 'content-length': 100 }).write('{');
    if (fate === 'cut')
      return void outgoing.writeHead(200, { 'content-length': 100, connection: 'close' }).end('{');
    if (fate === 'lose-reply') await forward();
    if (typeof fate === 'string') return outgoing.destroy();
    const reply = fate || (await forward());
    if (reply.json === undefined) outgoing.writeHead(reply.status, reply.headers).end(reply.body);
    else
      outgoing
        .writeHead(reply.status ?? 200, { 'content-type': 'application/x-amz-json-1.0' })
        .end(JSON.stringify(reply.json));
  }

  async #forward({ method, url, headers }, body) {
    delete headers.expect;
    if (headers['content-length'] !== undefined) headers['content-length'] = Buffer.byteLength(body);
    const [reply] = await once(
      request(this.#target + url, { method, headers, agent: this.#agent }).end(body),
      'response',
    );
    return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
  }
}

/** Stands before MySQL, and can be cut. */
export class TcpProxy {
  port;
  #down = false;
  #sockets = new Set();
  #server;

  static async start(targetPort) {
    const proxy = new TcpProxy();
    proxy.#server = createTcpServer({ noDelay: true }, (client) => {
      if (proxy.#down) return client.resetAndDestroy();
      const upstream = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
      for (const [from, to] of [
        [client, upstream],
        [upstream, client],
      ]) {
        proxy.#sockets.add(from);
        from
          .on('error', () => undefined)
          .on('close', () => proxy.#sockets.delete(from) && to.destroy())
          .pipe(to);
      }
      return undefined;
    });
    proxy.port = await listen(proxy.#server);
    return proxy;
  }

  goDown() {
    this.#down = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  heal() {
    this.#down = false;
  }

  stop() {
    this.goDown();
    this.#server.close();
  }
}
