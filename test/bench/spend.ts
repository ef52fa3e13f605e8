// All of spend's benchmarks but `spend-held`. Each also runs alone, under its own name.
import * as advertisers from './spend-advertisers.ts';
import * as beside from './spend-beside.ts';
import * as leases from './spend-leases.ts';
import * as peer from './spend-peer.ts';
import * as queue from './spend-queue.ts';

export async function run(options) {
  for (const benchmark of [peer, queue, beside, leases, advertisers]) await benchmark.run(options);
}
