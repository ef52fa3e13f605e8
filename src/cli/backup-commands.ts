import { resolve } from 'node:path';
import { type Settings, SystemClock } from '#runtime';
import { type Manifest, exportDeployment, restoreDeployment, totalOf } from '../deployment/index.js';
import { count, print } from './client/output.js';
import { ProgressBar } from './client/progress.js';

const CAMPAIGNS_NAMED = 20;

export async function exportTo(
  settings: Settings,
  folder: string,
  dataDirs: readonly string[],
): Promise<void> {
  const request = { folder: resolve(folder), dataDirs: dataDirs.map((dir) => resolve(dir)) };
  const { manifest, unseen } = await withProgress('checking the stores', (bar) =>
    exportDeployment(settings, request, bar, new SystemClock()),
  );
  print([`Exported to ${request.folder}:`, ...describe(manifest)]);
  if (unseen.length === 0) return;
  const more = unseen.length - CAMPAIGNS_NAMED;
  const names = unseen.slice(0, CAMPAIGNS_NAMED).join(', ') + (more > 0 ? ` and ${count(more)} more` : '');
  process.stderr.write(
    `endcap: an instance that did not stop cleanly may have spend of ${names} in a journal that the export has not seen. Export again with --data-dir and its folder, or start an instance on that folder after the restore. If the folder is lost, settle its leases.\n`,
  );
}

export async function restoreFrom(settings: Settings, folder: string): Promise<void> {
  const manifest = await withProgress('checking the export', (bar) =>
    restoreDeployment(settings, resolve(folder), bar, new SystemClock()),
  );
  print([
    `Restored the export of ${manifest.exportedAt}:`,
    ...describe(manifest),
    'The stores are ready for `endcap serve`.',
  ]);
}

async function withProgress<Result>(
  step: string,
  work: (bar: ProgressBar) => Promise<Result>,
): Promise<Result> {
  using bar = new ProgressBar(step);
  const result = await work(bar);
  bar.show('done', 1);
  return result;
}

function describe({ parts }: Manifest): string[] {
  const {
    sql = [],
    dynamodb = [],
    queues = [],
    files = [],
    journals = [],
  } = Object.groupBy(parts, ({ kind }) => kind);
  return [
    `  SQL rows        ${count(totalOf(sql, 'records'))}`,
    `  DynamoDB items  ${count(totalOf(dynamodb, 'records'))}`,
    `  Queue messages  ${count(totalOf(queues, 'records'))}`,
    `  Files           ${count(files.length)}, of ${count(totalOf(files, 'bytes'))} bytes`,
    `  Open journals   ${count(journals.length)}`,
  ];
}
