// Loaded into a released service. An AWS call that matches a line of TEST_HELD_CALLS_FILE is never sent or answered.
// The embedded stores run inside the service's process, so no proxy can stand before them.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const requireAsService = createRequire(process.argv[1]);
const clients = [
  requireAsService('@aws-sdk/client-dynamodb').DynamoDBClient,
  requireAsService('@aws-sdk/client-sqs').SQSClient,
];

for (const { prototype } of clients) {
  const { send } = prototype;
  prototype.send = function (command, ...options) {
    const call = `${command.constructor.name} ${JSON.stringify(command.input)}`;
    const patterns = readFileSync(process.env.TEST_HELD_CALLS_FILE, 'utf8').split('\n').filter(Boolean);
    if (patterns.some((pattern) => new RegExp(pattern).test(call))) return new Promise(() => undefined);
    return send.call(this, command, ...options);
  };
}
