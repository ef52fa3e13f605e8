import { randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3 } from '@aws-sdk/client-s3';
import Database from 'better-sqlite3';
import { createConnection } from 'mysql2/promise';
import { Api } from '../support/api.ts';
import { embeddedStoreSettings } from '../support/embedded-stores.ts';
import { ADMIN_KEY, ROOT, scratchFolder, startEndcap } from '../support/processes.ts';
import { RELEASES, releaseFolder } from '../support/release.ts';

const MYSQL_URL = process.env.ENDCAP_TEST_MYSQL_URL;
const DAY_MS = 86_400_000;
const START_OF_RUN_MS = (11 * 60 + 50) * 60_000;
const SETTINGS = {
  PORT: '0',
  ENDCAP_ADMIN_KEY: ADMIN_KEY,
  ENDCAP_FLUSH_SECONDS: '1',
  ENDCAP_JOB_LEASE_SECONDS: '10',
  ENDCAP_DRAIN_SECONDS: '0',
};

function programOf(release) {
  return release === undefined ? ROOT : releaseFolder(RELEASES[release]);
}

function clientConfig({ AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey = 'unused' }) {
  return { region: 'us-east-1', credentials: { accessKeyId, secretAccessKey } };
}

function expectSuccess({ code, output }) {
  if (code !== 0) throw new Error(output);
}

/** One data folder, and the `endcap serve` on it: the release's before the upgrade, and this checkout's after. */
class Server extends Api {
  child;
  #deployment;
  #name;

  constructor(deployment, name) {
    super('');
    this.#deployment = deployment;
    this.#name = name;
  }

  /** Kills the process that is running on this data folder, if there is one. */
  async start({ role = 'all', env = {}, holding = [] } = {}) {
    await this.kill();
    writeFileSync(this.#heldCallsFile, '');
    for (const pattern of holding) this.holdCalls(pattern);
    this.child = this.#deployment.launch(['serve', '--role', role], {
      ...this.#deployment.storeSettings(this),
      ENDCAP_DATA_DIR: join(this.#deployment.folder, this.#name),
      TEST_HELD_CALLS_FILE: this.#heldCallsFile,
      ...env,
    });
    [, this.url] = await this.child.waitFor(/"url":"([^"]+)"/);
    return this;
  }

  stop() {
    return this.child.stop('SIGTERM');
  }

  /** Its DuckDB processes go too, since one that a test has paused would not notice. */
  async kill() {
    if (this.child === undefined || this.child.exited) return;
    this.child.process.kill('SIGSTOP');
    for (const pid of Object.values(this.child.engines())) process.kill(pid, 'SIGKILL');
    await this.child.stop('SIGKILL');
  }

  /** Until its next start, its AWS calls hang if `CommandName {"json":"input"}` matches. */
  holdCalls(pattern) {
    appendFileSync(this.#heldCallsFile, `${pattern.source}\n`);
  }

  get #heldCallsFile() {
    return join(this.#deployment.folder, `${this.#name}-held-calls`);
  }
}

/**
 * Stores that the release creates and this checkout takes over. They are embedded in the main server, or with
 * ENDCAP_TEST_MYSQL_URL they are MySQL and the stand-ins for DynamoDB, SQS and S3.
 */
export class Deployment {
  folder;
  main = new Server(this, 'main');
  #servers = new Map([['main', this.main]]);
  #commands = [];
  #program;
  #externalStores;
  #standIns;
  #mysql;
  #s3;
  /** The latest 11:50 in UTC. No run crosses midnight there, and every run crosses it at UTC+12. */
  #clockOffsetMs = -((Date.now() - START_OF_RUN_MS) % DAY_MS);

  async install(release) {
    await this.#createStores(programOf(release));
    await this.#migrate();
  }

  /** The documented way to a later release, or to this checkout, after a crash of every instance. */
  async upgrade(release) {
    await this.kill();
    this.#program = programOf(release);
    await this.#migrate();
  }

  /** Exports another deployment with the program that it runs, and restores it here with this checkout. */
  async restoreFrom(source) {
    this.#clockOffsetMs = source.#clockOffsetMs;
    await this.#createStores(ROOT);
    const folder = join(this.folder, 'export');
    await source.kill();
    await source.run(['export', folder]).then(expectSuccess);
    await this.run(['restore', folder]).then(expectSuccess);
  }

  /** Runs a command with the main server's settings. */
  async run(args, release) {
    const env = { ...this.storeSettings(this.main), ENDCAP_DATA_DIR: join(this.folder, 'main') };
    const child = this.launch(args, env, release && programOf(release));
    this.#commands.push(child);
    return { code: await child.ended, output: child.output };
  }

  kill() {
    return Promise.all([...this.#servers.values()].map((server) => server.kill()));
  }

  async remove() {
    if (this.folder === undefined) return;
    await this.kill();
    for (const child of [...this.#commands, this.#standIns]) await child?.stop('SIGKILL');
    await this.#mysql?.query(`DROP DATABASE ${this.#mysql.config.database}`);
    await this.#mysql?.end();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** A further instance on the same stores. The same name gives the same data folder. */
  server(name) {
    if (!this.#servers.has(name)) this.#servers.set(name, new Server(this, name));
    return this.#servers.get(name);
  }

  now() {
    return Date.now() + this.#clockOffsetMs;
  }

  async advanceClock(ms) {
    this.#clockOffsetMs += ms;
    writeFileSync(join(this.folder, 'clock'), String(this.#clockOffsetMs));
    for (const { child } of this.#servers.values()) {
      if (child === undefined || child.exited) continue;
      child.process.kill('SIGUSR2');
      await child.waitFor(new RegExp(`"clockOffsetMs":${this.#clockOffsetMs}\\b`));
    }
  }

  /** For a state that the API neither shows nor brings about. */
  async sql(statement) {
    if (this.#mysql) return (await this.#mysql.query(statement))[0];
    const database = new Database(this.#embedded('sql.sqlite'), { timeout: 10_000 });
    try {
      const prepared = database.prepare(statement);
      return prepared.reader ? prepared.all() : prepared.run();
    } finally {
      database.close();
    }
  }

  // What follows lets `placesHolding` search a Deployment as it does a Stack.

  get dynamo() {
    const settings = this.storeSettings();
    return new DynamoDB({ ...clientConfig(settings), endpoint: settings.AWS_ENDPOINT_URL_DYNAMODB });
  }

  name(resource) {
    return `${this.#externalStores?.ENDCAP_RESOURCE_PREFIX ?? 'endcap'}-${resource}`;
  }

  async files(prefix) {
    if (this.#s3) {
      const { Contents = [] } = await this.#s3.listObjectsV2({ Bucket: 'endcap', Prefix: `data/${prefix}` });
      return Contents.map(({ Key }) => Key.slice('data/'.length));
    }
    return readdirSync(this.#embedded('files'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(this.#embedded('files'), join(entry.parentPath, entry.name)))
      .filter((key) => key.startsWith(prefix));
  }

  async readBytes(key) {
    if (!this.#s3) return readFileSync(join(this.#embedded('files'), key));
    const { Body } = await this.#s3.getObject({ Bucket: 'endcap', Key: `data/${key}` });
    return Buffer.from(await Body.transformToByteArray());
  }

  launch(args, env, program = this.#program) {
    const holdsCalls = env.TEST_HELD_CALLS_FILE !== undefined;
    const preloads = ['support/preload.js', ...(holdsCalls ? ['upgrade/hold-calls.js'] : [])];
    const nodeArgs = preloads.flatMap((file) => ['--import', pathToFileURL(join(ROOT, 'test', file)).href]);
    return startEndcap(args, {
      root: program,
      nodeArgs,
      env: {
        ...SETTINGS,
        TEST_CLOCK_FILE: join(this.folder, 'clock'),
        TEST_AWS_CALLS_FILE: join(this.folder, 'aws-calls'),
        ...env,
      },
    });
  }

  storeSettings(server) {
    if (this.#externalStores) return this.#externalStores;
    return server === this.main ? {} : embeddedStoreSettings(join(this.folder, 'main'));
  }

  #embedded(name) {
    return join(this.folder, 'main/stores', name);
  }

  async #createStores(program) {
    this.folder = scratchFolder();
    this.#program = program;
    await this.advanceClock(0);
    if (MYSQL_URL) await this.#createExternalStores();
  }

  async #migrate() {
    if (this.#externalStores !== undefined) await this.run(['migrate']).then(expectSuccess);
  }

  async #createExternalStores() {
    this.#standIns = this.launch(['local'], { ENDCAP_DATA_DIR: join(this.folder, 'stand-ins') });
    await this.#standIns.waitFor(/^ready$/m);
    const printed = Object.fromEntries(
      [...this.#standIns.stdout.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
    );
    const database = `endcap_${randomBytes(6).toString('hex')}`;
    this.#mysql = await createConnection(MYSQL_URL);
    await this.#mysql.query(`CREATE DATABASE ${database}`);
    await this.#mysql.changeUser({ database });
    this.#s3 = new S3({
      ...clientConfig(printed),
      endpoint: printed.AWS_ENDPOINT_URL_SQS,
      forcePathStyle: true,
    });
    await this.#s3.createBucket({ Bucket: 'endcap' });
    this.#externalStores = {
      ...printed,
      AWS_ENDPOINT_URL_S3: printed.AWS_ENDPOINT_URL_SQS,
      ENDCAP_DATABASE_URL: `${MYSQL_URL}/${database}`,
      ENDCAP_STORAGE_URL: 's3://endcap/data',
      // `local` has made tables and queues for its own database under the default prefix.
      ENDCAP_RESOURCE_PREFIX: 'shop',
    };
  }
}
