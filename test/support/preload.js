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
function note(request, header) {
  if (!String(header('authorization')).startsWith('AWS4')) return;
  const [service, operation] = String(header('x-amz-target')).split('.');
  // IAM knows SQS's batch calls by the names of the single ones.
  const action =
    operation === undefined
      ? `s3:${s3Action(request)}`
      : service === 'AmazonSQS'
        ? `sqs:${operation.replace(/Batch$/, '')}`
        : `${service === 'AmazonAthena' ? 'athena' : 'dynamodb'}:${operation}`;
  if (!seen.has(action)) appendFileSync(TEST_AWS_CALLS_FILE, `${action}\n`);
  seen.add(action);
}

subscribe('http.client.request.start', ({ request }) => note(request, (name) => request.getHeader(name)));
// DynamoDB is called through undici, whose headers are one list of names and values.
subscribe('undici:request:create', ({ request }) =>
  note(request, (name) => request.headers.find((_, index, all) => all[index - 1] === name)),
);
