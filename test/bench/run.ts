import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';

const BENCHMARKS = [
  'release',
  'spend',
  'spend-peer',
  'spend-queue',
  'spend-beside',
  'spend-leases',
  'spend-advertisers',
  'spend-held',
  'ledger',
  'idle',
  'feed',
  'feed-units',
  'priced-events',
  'import',
  'list-costs',
  'history',
  'erasure',
  'analytics',
  'engines',
  'ingest',
  'mariadb',
  'reports',
];

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    rows: { type: 'string' },
    seconds: { type: 'string' },
    minutes: { type: 'string' },
    rounds: { type: 'string' },
    rate: { type: 'string' },
    latency: { type: 'string' },
    compared: { type: 'string' },
    processes: { type: 'string' },
  },
});
const [name] = positionals;
if (!BENCHMARKS.includes(name)) {
  console.error(
    `Usage: npm run bench -- ${BENCHMARKS.join('|')} [--rows N] [--seconds N] [--minutes N] [--rounds N] [--rate N] [--latency MS] [--compared N] [--processes 1|2]`,
  );
  process.exit(2);
}

console.log(`${name}: ${availableParallelism()} cores, ${cpus()[0]?.model}, Node ${process.version}`);
const { run } = await import(`./${name}.ts`);
await run(
  Object.fromEntries(
    Object.entries(values).map(([option, text]) => [option, Number(text.replaceAll('_', ''))]),
  ),
);
process.exit();
