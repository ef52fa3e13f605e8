// Database: sqlite
// What AWS does and the stand-ins do not, played by proxies and servers on loopback.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { certificateFor } from '../support/certificate.ts';
import { eventually, until } from '../support/eventually.ts';
import { THROTTLED, listen } from '../support/proxies.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
afterEach(() => Promise.all(stack.instances.map((instance) => instance.stop('SIGKILL'))));

const refusal = (name) => ({
  status: 400,
  json: { __type: `com.amazonaws.dynamodb.v20120810#${name}`, message: name },
});
const claim = (api, id, userId) => api.post(`/v1/campaigns/${id}/claims`, { userId });

describe('migrate', () => {
  /** Gives the stand-in DynamoDB's two switches. `obstacles` are the answers to the first tries at either. */
  function playProtection(obstacles = []) {
    const tables = { recoverable: [], undeletable: [] };
    stack.proxies.dynamodb.rule = async ({ operation, input, forward }) => {
      const name = input.TableName?.slice(stack.name('').length);
      if (operation.startsWith('Update') && obstacles.length > 0) return obstacles.shift();
      if (input.PointInTimeRecoverySpecification?.PointInTimeRecoveryEnabled) tables.recoverable.push(name);
      if (input.DeletionProtectionEnabled) tables.undeletable.push(name);
      if (operation.startsWith('Update')) return { json: {} };
      if (operation === 'DescribeContinuousBackups') {
        const PointInTimeRecoveryStatus = tables.recoverable.includes(name) ? 'ENABLED' : 'DISABLED';
        return {
          json: {
            ContinuousBackupsDescription: { PointInTimeRecoveryDescription: { PointInTimeRecoveryStatus } },
          },
        };
      }
      if (operation !== 'DescribeTable') return undefined;
      const { Table } = JSON.parse((await forward()).body);
      return { json: { Table: { ...Table, DeletionProtectionEnabled: tables.undeletable.includes(name) } } };
    };
    return tables;
  }

  test('protects the tables that are there, once, and leaves the monthly ones free to be dropped', async () => {
    const tables = playProtection(
      ['ContinuousBackupsUnavailableException', 'ResourceInUseException', 'LimitExceededException'].map(
        refusal,
      ),
    );
    for (let run = 0; run < 2; run++) expect(await stack.run(['migrate'])).toMatchObject({ code: 0 });
    const { TableNames } = await stack.dynamo.listTables({});
    expect(tables.recoverable.map((name) => stack.name(name)).sort()).toEqual(
      TableNames.filter((name) => name.startsWith(stack.name(''))),
    );
    expect(tables.undeletable.toSorted((a, b) => a.localeCompare(b))).toEqual([
      'budgets',
      'claims',
      'counted-users',
      'stock',
      'targeting',
    ]);
  });

  test('fails if it may not protect a table, unless it is told not to', async () => {
    const tables = playProtection(times(100, () => refusal('AccessDeniedException')));
    expect(await stack.run(['migrate'])).toMatchObject({
      code: 1,
      output: expect.stringMatching(/the DynamoDB table .*AccessDenied/),
    });
    expect(await stack.run(['migrate'], { ENDCAP_PROTECT_TABLES: 'false' })).toMatchObject({ code: 0 });
    expect(tables).toEqual({ recoverable: [], undeletable: [] });
  });

  test('raises the retention and the message size of a queue that is there', async () => {
    const { QueueUrl } = await stack.sqs.getQueueUrl({ QueueName: stack.name('events') });
    const Attributes = { MessageRetentionPeriod: '345600', MaximumMessageSize: '262144' };
    await stack.sqs.setQueueAttributes({ QueueUrl, Attributes });
    expect(await stack.run(['migrate'])).toMatchObject({ code: 0 });
    expect(await stack.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).toMatchObject({
      Attributes: { MessageRetentionPeriod: '1209600', MaximumMessageSize: '1048576' },
    });
  });
});

test('without a worker the queues are still measured, and a backlog is gathered though short polls are empty', async () => {
  for (let number = 0; number < 35; number++) {
    const events = [{ type: 'view', id: `backlog-${number}`, at: Date.parse('2025-04-01T01:00:00Z') }];
    await stack.sendMessage('events', JSON.stringify({ version: 1, events }));
  }
  const api = await stack.serve({ role: 'api' });
  await eventually(async () => expect(await api.metric('queue_messages{queue="events"}')).toBe(35));

  stack.proxies.sqs.rule = ({ operation, input }) =>
    operation === 'ReceiveMessage' && input.WaitTimeSeconds === 0 ? { json: {} } : undefined;
  const worker = await stack.serve({ role: 'worker' });
  expect(await until(() => worker.metric('events_ingested_total'))).toBe(35);
  expect(await stack.files('events/')).toHaveLength(1);
});

test('a table’s first throttle is a rise from 0', async () => {
  const api = await stack.serve({ role: 'api' });
  await api.campaign('throttled');
  const { text } = await api.get('/metrics');
  expect(text).toContain('endcap_dynamodb_throttles_total{table="claims"} 0');
  expect(text).toContain('endcap_task_failures_total{task="flush-budgets"} 0');
  stack.proxies.dynamodb.rule = () => THROTTLED;
  await claim(api, 'throttled', 'u1').expect(503);
  expect(await api.metric('dynamodb_throttles_total{table="claims"}')).toBeGreaterThan(0);
});

describe('a role’s credentials', () => {
  let server, answer, calls;
  const issue = (response, minutes = 60) =>
    response.end(
      JSON.stringify({
        AccessKeyId: stack.env.AWS_ACCESS_KEY_ID,
        SecretAccessKey: stack.env.AWS_SECRET_ACCESS_KEY,
        Token: 'token',
        Expiration: new Date(stack.now() + minutes * 60_000),
      }),
    );
  async function serveWithRole(firstAnswer) {
    [answer, calls] = [firstAnswer, 0];
    server = createHttpServer((_, response) => {
      calls++;
      answer(response);
    });
    const env = {
      AWS_ACCESS_KEY_ID: '',
      AWS_SECRET_ACCESS_KEY: '',
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
      AWS_CONFIG_FILE: '/dev/null',
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://127.0.0.1:${await listen(server)}/`,
    };
    return stack.serve({ role: 'api', env });
  }
  afterEach(() => server.close().closeAllConnections());

  test('are fetched at the start for all clients, and their expiry is an outage', async () => {
    const api = await serveWithRole(issue);
    await until(() => calls);
    server.close().closeAllConnections();
    await api.campaign('role');
    await claim(api, 'role', 'u1').expect(201);
    stack.proxies.dynamodb.rule = () => refusal('ExpiredTokenException');
    await claim(api, 'role', 'u2').expect(503);
  });

  test('are renewed well before they expire, and at once if they are refused', async () => {
    const lasting = (minutes) => (response) => issue(response, minutes);
    const api = await serveWithRole(lasting(360));
    await api.campaign('renewed');
    const readBudget = () => api.get('/v1/campaigns/renewed/budget');
    await readBudget().expect(200);
    const fetchedAgain = async () => {
      const before = calls;
      await until(() => readBudget().then(() => calls > before), Boolean, 20_000);
    };
    answer = lasting(720);
    await Promise.all([fetchedAgain(), stack.setClock(stack.now() + 330 * 60_000)]);

    const refusals = [refusal('ExpiredTokenException')];
    stack.proxies.dynamodb.rule = () => refusals.pop();
    await fetchedAgain();
    await readBudget().expect(200);
  });

  test.each([
    ['refused', (response) => response.writeHead(500).end()],
    ['stalled', (response) => response.writeHead(200).write('{')],
  ])('give 503 while they are %s, and the service recovers', async (id, failure) => {
    const api = await serveWithRole(failure);
    await api.campaign(id);
    await api.get(`/v1/campaigns/${id}/budget`).expect(503);
    answer = issue;
    await eventually(() => api.get(`/v1/campaigns/${id}/budget`).expect(200));
  });
});

test('DynamoDB is called over TLS, on connections that are kept, and only if its certificate is trusted', async () => {
  const { file, ...identity } = certificateFor('localhost', stack.folder);
  const names = [];
  const front = createTlsServer(identity, (socket) => {
    names.push(socket.servername);
    const upstream = connect(Number(new URL(stack.env.AWS_ENDPOINT_URL_DYNAMODB).port), '127.0.0.1');
    socket.on('error', () => upstream.destroy()).pipe(upstream);
    upstream.on('error', () => socket.destroy()).pipe(socket);
  }).unref();
  const env = { AWS_ENDPOINT_URL_DYNAMODB: `https://localhost:${await listen(front)}` };
  expect(await stack.run(['migrate'], env)).toMatchObject({
    code: 1,
    output: expect.stringContaining('self-signed certificate'),
  });

  const api = await stack.serve({ env: { ...env, NODE_EXTRA_CA_CERTS: file } });
  await api.campaign('tls', { targeted: true });
  await api.importList('tls', ['u1']);
  await eventually(async () => expect(await api.feed('u1')).toContain('tls'));
  const before = names.length;
  for (let feed = 0; feed < 50; feed++) expect(await api.feed('u1')).toContain('tls');
  expect(names.length - before).toBeLessThan(10);
  expect(new Set(names)).toEqual(new Set(['localhost']));
  await api.stop('SIGKILL');
  await once(front.close(), 'close');
});
