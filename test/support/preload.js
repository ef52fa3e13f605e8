// Loaded into the service's process by tests. It moves the wall clock, and notes which AWS calls are made.
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync, readFileSync } from 'node:fs';

const { TEST_CLOCK_FILE, TEST_AWS_CALLS_FILE } = process.env;

const realNow = Date.now;
let offsetMs = Number(readFileSync(TEST_CLOCK_FILE, 'utf8'));
Date.now = () => realNow() + offsetMs;
process.on('SIGUSR2', () => {
  offsetMs = Number(readFileSync(TEST_CLOCK_FILE, 'utf8'));
  console.log(JSON.stringify({ clockOffsetMs: offsetMs }));
});

function s3Action({ method, path }) {
  if (path.includes('list-type=')) return 'ListBucket';
  if (/[?&]delete(=|&|$)/.test(path)) return 'DeleteObject';
  return { GET: 'GetObject', PUT: 'PutObject', POST: 'PutObject', DELETE: 'AbortMultipartUpload' }[method];
}

const seen = new Set();
subscribe('http.client.request.start', ({ request }) => {
  if (!String(request.getHeader('authorization')).startsWith('AWS4')) return;
  const [service, operation] = String(request.getHeader('x-amz-target')).split('.');
  // IAM knows SQS's batch calls by the names of the single ones.
  const action =
    operation === undefined
      ? `s3:${s3Action(request)}`
      : service === 'AmazonSQS'
        ? `sqs:${operation.replace(/Batch$/, '')}`
        : `dynamodb:${operation}`;
  if (!seen.has(action)) appendFileSync(TEST_AWS_CALLS_FILE, `${action}\n`);
  seen.add(action);
});
