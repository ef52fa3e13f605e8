import { MAX_SOCKETS } from './client-config.js';
import { attemptDeadline } from './transport.js';

test('a call that is overdue before it has a socket is never sent', async () => {
  const { promise: answering, resolve: answer } = Promise.withResolvers();
  const sent = [];
  const send = attemptDeadline({ requestTimeoutMs: 20 })((call) => sent.push(call) && answering);
  const hung = await Promise.allSettled(Array.from({ length: MAX_SOCKETS + 10 }, () => send('early')));
  expect(new Set(hung.map(({ reason }) => reason.name))).toEqual(new Set(['TimeoutError']));
  answer('reply');
  expect([await send('late'), sent.length]).toEqual(['reply', MAX_SOCKETS + 1]);
});
