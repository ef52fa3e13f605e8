// Database: mysql
import { hash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { eventually, until } from '../support/eventually.ts';
import { expectRefusal, expectSuccess } from '../support/exit-status.ts';
import { freshName, freshStoresOn, tablesOf } from '../support/fresh-stores.ts';
import { agreeOn, lookUp } from '../support/money.ts';
import { ERASED_USER, embeddedInstance, expectPilot, runPilot } from '../support/pilot.ts';
import { runEndcap, startEndcap } from '../support/processes.ts';
import { THROTTLED } from '../support/proxies.ts';
import { MYSQL_URL, useStack } from '../support/stack.ts';
import { placesHolding } from '../support/stored-text.ts';

const TIMEOUT_MS = 300_000;

const stack = useStack({ faults: true, s3: true });
const { freshFolder, freshStorage, freshStores } = freshStoresOn(stack);
const freshPath = () => join(stack.folder, freshName());
const run = (args, env) => stack.run(args, { PORT: '0', ...freshFolder(), ...env });
const runEmbedded = (args, ENDCAP_DATA_DIR) => runEndcap(args, { env: { ENDCAP_DATA_DIR } });

async function withEmbedded(folder, work) {
  const instance = embeddedInstance(folder);
  try {
    await work(await instance.start());
  } finally {
    await instance.stop('SIGKILL');
  }
}

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
const linesOf = (path) => gunzipSync(readFileSync(path)).toString().split('\n').slice(0, -1);

/** A copy of the pilot's export. If `change` answers a manifest, that replaces the copy's, with a valid checksum. */
function alteredExport(change) {
  const folder = freshPath();
  cpSync(exported, folder, { recursive: true });
  const manifest = change(folder, manifestOf(folder));
  if (manifest === undefined) return folder;
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest));
  writeFileSync(join(folder, 'manifest.sha256'), hash('sha256', JSON.stringify(manifest)));
  return folder;
}

let pilotFolder, pilot, exported;
beforeAll(async () => {
  [pilotFolder, exported] = [freshPath(), freshPath()];
  pilot = await runPilot(pilotFolder);
  await expectSuccess(runEmbedded(['export', exported], pilotFolder));
}, TIMEOUT_MS);

afterEach(() => Promise.all(stack.instances.map((instance) => instance.stop('SIGKILL'))));

test(
  'a pilot moves to stores that have been migrated, with files on S3, and back',
  async () => {
    const output = await expectSuccess(run(['restore', exported]));
    expect(output).toContain('100%');
    expect(output).toMatch(/Open journals +1\n/);
    const production = await stack.serve();
    await expectPilot(production, pilot);
    expect(await placesHolding(stack, ERASED_USER)).toEqual([]);
    for (const [id, amount] of [
      ['filed', '12.500001'],
      ['journaled', '5'],
      ['r7', '0.01'],
    ]) {
      await production.spendUntilDecided('sale', id, amount);
      await lookUp(production, 'sale', id, ({ repeats }) => repeats === 1);
    }
    await agreeOn(production, 'sale', '19.750001');
    await eventually(async () => {
      const days = (await stack.files('events/')).map((key) => key.split('/')[1]);
      expect(days.length).toBeGreaterThan(2);
      for (const day of days)
        expect(await stack.readFile(`manifests/${day}/symlink.txt`)).toMatch(
          /^(s3:\/\/endcap\/data\/events\/.*\n)+$/,
        );
    });
    await production.stop();

    const [back, laptop] = [freshPath(), freshPath()];
    await expectSuccess(run(['export', back]));
    await expectSuccess(runEmbedded(['restore', back], laptop));
    await withEmbedded(laptop, (api) => expectPilot(api, pilot));
    await expectRefusal(
      run(['restore', back]),
      /not empty.*\n.*campaigns.*endcap-budgets.*s3:\/\/endcap\/data/s,
    );
  },
  TIMEOUT_MS,
);

test(
  'an export leaves its source as it was, to be exported or started again',
  async () => {
    const again = freshPath();
    await expectSuccess(runEmbedded(['export', again], pilotFolder));
    const contentsOf = (folder) =>
      manifestOf(folder).parts.map(({ kind, name, sha256 }) =>
        kind === 'queues' ? linesOf(join(folder, kind, `${name}.jsonl.gz`)).sort() : sha256,
      );
    expect(contentsOf(again)).toEqual(contentsOf(exported));
    expect(statSync(again).mode & 0o077).toBe(0);
    await expectRefusal(runEmbedded(['export', again], pilotFolder), /is not empty/);
    expect(existsSync(join(again, 'manifest.json'))).toBe(true);

    const copy = freshPath();
    cpSync(pilotFolder, copy, { recursive: true });
    await withEmbedded(copy, async (api) => {
      await expectPilot(api, pilot);
      await expectRefusal(runEmbedded(['export', freshPath()], copy), /Endcap is running on the data folder/);
    });
    await expectRefusal(
      runEmbedded(['restore', exported], copy),
      /not empty. Restore into a new ENDCAP_DATA_DIR/,
    );
  },
  TIMEOUT_MS,
);

test(
  'an export that is cut short, damaged or from a newer release is refused before anything is written',
  async () => {
    const budgets = 'dynamodb/budgets.jsonl.gz';
    const flipByte = (path) => {
      const bytes = readFileSync(path);
      bytes[bytes.length >> 1] ^= 1;
      writeFileSync(path, bytes);
    };
    const cases = [
      [(folder) => rmSync(join(folder, 'manifest.sha256')), /cut short: it has no manifest.sha256/],
      [(folder) => flipByte(join(folder, 'manifest.json')), /manifest.json does not match/],
      [(folder) => truncateSync(join(folder, budgets), 10), /budgets.jsonl.gz has 10 bytes/],
      [(folder) => rmSync(join(folder, 'journals'), { recursive: true }), /journals\/\w+.sqlite is missing/],
      [(folder) => flipByte(join(folder, 'sql/campaigns.jsonl.gz')), /campaigns.jsonl.gz does not match/],
      [(_, manifest) => ({ ...manifest, format: 2 }), /format version 2.*Upgrade Endcap/],
      [
        (_, manifest) => ({ ...manifest, migrations: [...manifest.migrations, 'later_1'] }),
        /later_1.*Upgrade Endcap/,
      ],
      [
        (_, manifest) => ({ ...manifest, parts: [{ ...manifest.parts[0], name: '../x' }] }),
        /not an export's manifest/,
      ],
    ];
    const target = freshPath();
    await Promise.all(
      cases.map(([change, message]) =>
        expectRefusal(runEmbedded(['restore', alteredExport(change)], target), message),
      ),
    );
    expect(existsSync(target)).toBe(false);
  },
  TIMEOUT_MS,
);

(MYSQL_URL ? describe : describe.skip)('on MySQL', () => {
  test('text that only SQLite can hold is named before anything is written', async () => {
    const folder = alteredExport((copy, manifest) => {
      const path = join(copy, 'sql/campaigns.jsonl.gz');
      const rows = linesOf(path).map((line) => ({ ...JSON.parse(line), name: '🛒'.repeat(201) }));
      const bytes = gzipSync(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
      writeFileSync(path, bytes);
      const part = manifest.parts.find(({ name }) => name === 'campaigns');
      Object.assign(part, { bytes: bytes.length, sha256: hash('sha256', bytes) });
      return manifest;
    });
    const env = await freshStores();
    await expectRefusal(run(['restore', folder], env), /cannot hold campaigns.name of the row \["Sale"\]/);
    expect(await tablesOf(stack, env)).toEqual([]);
  });
});

test('a stray file is enough to refuse a storage, and nothing else is created', async () => {
  const env = await freshStores();
  mkdirSync(new URL(env.ENDCAP_STORAGE_URL));
  writeFileSync(new URL(`${env.ENDCAP_STORAGE_URL}/notes.txt`), 'mine');
  await expectRefusal(run(['restore', exported], env), /not empty.*\nENDCAP_STORAGE_URL: the file storage/);
  expect(readdirSync(new URL(env.ENDCAP_STORAGE_URL))).toEqual(['notes.txt']);
  expect(await tablesOf(stack, env)).toEqual([]);
  await expectRefusal(run(['export', freshPath()], env), /holds no deployment/);
});

test(
  'nothing starts on a restore that was killed, and the same command finishes it',
  async () => {
    const env = await freshStores();
    let isAtJournals = false;
    stack.proxies.dynamodb.rule = ({ operation, input }) => {
      isAtJournals ||= operation === 'PutItem' && input.Item.spent !== undefined;
      return isAtJournals ? 'lose-request' : undefined;
    };
    const killed = startEndcap(['restore', exported], { env: { ...stack.env, ...freshFolder(), ...env } });
    await until(() => isAtJournals, Boolean, 120_000);
    await killed.stop('SIGKILL');
    stack.proxies.dynamodb.heal();

    const commands = [
      ['serve'],
      ['migrate'],
      ['export', freshPath()],
      ['keys', 'create', '--user=a', '--scopes=read'],
    ];
    const another = alteredExport((_, manifest) => ({ ...manifest, release: 'other' }));
    await Promise.all([
      ...commands.map((args) => expectRefusal(run(args, env), /run the same `endcap restore` again/)),
      expectRefusal(run(['restore', another], env), /part of another export/),
      expectRefusal(
        run(['restore', exported], { ...env, ...freshStorage(), ENDCAP_RESOURCE_PREFIX: 'endcap' }),
        /not empty/,
      ),
    ]);

    let calls = 0;
    stack.proxies.dynamodb.rule = ({ operation }) =>
      operation === 'BatchWriteItem' && calls++ < 6 ? THROTTLED : undefined;
    await expectSuccess(run(['restore', exported], env));
    await expectPilot(await stack.serve({ env }), pilot);
  },
  TIMEOUT_MS,
);
