import { UndiciHttpHandler } from '@smithy/undici-http-handler';
import pLimit from 'p-limit';
import { withDeadline } from '#runtime';
import { MAX_SOCKETS, type Middleware, type RetryPolicy, stalled } from './client-config.js';

const IDLE_SOCKET_MS = 20_000;
const BROKEN_REPLY = /^UND_ERR_(SOCKET|RES_CONTENT_LENGTH_MISMATCH|BODY_TIMEOUT|DESTROYED)$/;

/** undici in place of Node's HTTP client, which costs a feed about a tenth more processor time. */
export function undiciHandler({ requestTimeoutMs }: RetryPolicy): UndiciHttpHandler {
  return new UndiciHttpHandler({
    dispatcher: {
      connections: MAX_SOCKETS,
      connectTimeout: requestTimeoutMs,
      headersTimeout: requestTimeoutMs,
      bodyTimeout: requestTimeoutMs,
      keepAliveTimeout: IDLE_SOCKET_MS,
    },
  });
}

/**
 * Middleware for the step `deserialize`. Calls wait here for a socket, and are dropped once overdue: undici's own
 * queue has no timeout, and would grow for as long as the service hangs.
 */
export function attemptDeadline({ requestTimeoutMs }: RetryPolicy): Middleware {
  const sockets = pLimit(MAX_SOCKETS);
  return (next) => (call) => {
    let isOverdue = false;
    const reply = sockets(() => (isOverdue ? stalled() : next(call).catch(asTimeout)));
    return withDeadline(reply, requestTimeoutMs, () => {
      isOverdue = true;
      return stalled();
    });
  };
}

/** The SDK does not know undici's codes for a body that broke off, and would not try again. */
function asTimeout(error: NodeJS.ErrnoException): never {
  throw BROKEN_REPLY.test(error.code ?? '') ? Object.assign(error, { name: 'TimeoutError' }) : error;
}
