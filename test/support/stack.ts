import { randomBytes } from 'node:crypto';
import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import Database from 'better-sqlite3';
import { createConnection } from 'mysql2/promise';
import { until } from './eventually.ts';
import { Instance } from './instance.ts';
import { MYSQL_URL } from './optional-inputs.ts';
import { ROOT, runEndcap, scratchFolder, startStandIns } from './processes.ts';
import { FaultyProxy, TcpProxy } from './proxies.ts';
import { StoreTemplate } from './store-template.ts';

export { MYSQL_URL };

/** Another DynamoDB on loopback, for a second opinion. */
const DYNAMODB_URL = process.env.ENDCAP_TEST_DYNAMODB_URL;

const QUICK_SETTINGS = {
  ENDCAP_FLUSH_SECONDS: '1',
  ENDCAP_JOB_LEASE_SECONDS: '3',
  ENDCAP_DRAIN_SECONDS: '0',
};

/** For a file whose tests wait for merges or sweeps. In the others, the extra rounds would only cost processor time. */
export const QUICK_UPKEEP = { ...QUICK_SETTINGS, ENDCAP_UPKEEP_SECONDS: '1' };

/** The stores of one test file, and the instances that join them. */
export class Stack {
  folder = scratchFolder();
  /** The stand-ins' data, with SQLite and the file storage if the stack uses those. */
  storesFolder = join(this.folder, 'stores', 'stores');
  env = {};
  instances = [];
  /** With `faults`, the proxies that the instances go through. */
  proxies = {};
  #standIns;
  #mysql;
  #clockOffsetMs = 0;
  #root;

  /** `root` is the folder of a release to run, in place of this checkout. */
  constructor(root = ROOT) {
    this.#root = root;
  }

  /** On MySQL the files are on the stand-in's S3. `s3` asks for that on SQLite too. Unless `migrated`, the stores are empty. */
  async start({ faults = false, s3 = MYSQL_URL !== undefined, env = QUICK_SETTINGS, migrated = true } = {}) {
    writeFileSync(this.#clockFile, '0');
    writeFileSync(this.#callsFile, '');
    const name = `endcap_${randomBytes(6).toString('hex')}`;
    this.env = {
      ...env,
      ENDCAP_DATABASE_URL: `sqlite:${join(this.storesFolder, 'sql.sqlite')}`,
      ENDCAP_STORAGE_URL: s3 ? 's3://endcap/data' : pathToFileURL(join(this.storesFolder, 'files')).href,
      ENDCAP_RESOURCE_PREFIX: DYNAMODB_URL ? name : 'endcap',
    };
    if (MYSQL_URL) await this.#useMysql(name);
    if (migrated) await this.#fillStores({ s3 });
    await this.#startStandIns();
    if (faults) await this.#insertProxies();
    return this;
  }

  serve({ env, ...options } = {}) {
    const ENDCAP_DATA_DIR = join(this.folder, `instance-${this.instances.length}`);
    const instance = new Instance({ ...this.#launchOptions({ ENDCAP_DATA_DIR, ...env }), ...options });
    this.instances.push(instance);
    return instance.start();
  }

  run(args, env = {}) {
    return runEndcap(args, this.#launchOptions(env));
  }

  now() {
    return Date.now() + this.#clockOffsetMs;
  }

  /** Sets the wall clock of the instances, running or yet to start. It goes on ticking. */
  async setClock(instantMs) {
    this.#clockOffsetMs = instantMs - Date.now();
    writeFileSync(this.#clockFile, String(this.#clockOffsetMs));
    for (const { child } of this.instances.filter((instance) => !instance.child.exited)) {
      child.process.kill('SIGUSR2');
      await child.waitFor(new RegExp(`"clockOffsetMs":${this.#clockOffsetMs}\\b`));
    }
  }

  async sql(statement, parameters = []) {
    if (this.#mysql) return (await this.#mysql.query(statement, parameters))[0];
    const database = this.#openSqlite();
    try {
      const prepared = database.prepare(statement);
      return prepared.reader ? prepared.all(...parameters) : prepared.run(...parameters);
    } finally {
      database.close();
    }
  }

  /** The database's URL for a user who has never logged in. MySQL 8 asks more of a first login than of later ones. */
  async newMysqlUser() {
    const [username, password] = [randomBytes(6).toString('hex'), randomBytes(12).toString('hex')];
    await this.sql("CREATE USER ?@'127.0.0.1' IDENTIFIED BY ?", [username, password]);
    await this.sql("GRANT ALL ON `endcap\\_%`.* TO ?@'127.0.0.1'", [username]);
    return Object.assign(new URL(this.env.ENDCAP_DATABASE_URL), { username, password });
  }

  /** Stops an instance with SIGSTOP, at a moment when it holds no lock that every other instance needs. */
  async freeze(instance) {
    const { process: frozen } = instance.child;
    const database = this.#mysql ? undefined : this.#openSqlite().exec('BEGIN IMMEDIATE');
    frozen.kill('SIGSTOP');
    await until(
      () => readFileSync(`/proc/${frozen.pid}/stat`, 'utf8'),
      (stat) => stat.includes(') T '),
    );
    database?.close();
    if (!this.#mysql || (await this.#canLockCounters())) return;
    frozen.kill('SIGCONT');
    await until(() => this.#canLockCounters());
    await this.freeze(instance);
  }

  async #canLockCounters() {
    await this.sql('SET SESSION innodb_lock_wait_timeout = 1');
    const isLocked = await this.sql('SELECT name FROM counters FOR UPDATE').then(Boolean, () => false);
    await this.sql('SET SESSION innodb_lock_wait_timeout = DEFAULT');
    return isLocked;
  }

  /** SQLite has no connection to cut, so there the tables that every read needs are taken away. */
  async setSqlReachable(reachable) {
    if (this.proxies.sql) return reachable ? this.proxies.sql.heal() : this.proxies.sql.goDown();
    for (const table of ['counters', 'campaigns']) {
      await this.sql(
        reachable
          ? `ALTER TABLE ${table}_away RENAME TO ${table}`
          : `ALTER TABLE ${table} RENAME TO ${table}_away`,
      );
    }
    return undefined;
  }

  name(resource) {
    return `${this.env.ENDCAP_RESOURCE_PREFIX}-${resource}`;
  }

  async sendMessage(queue, MessageBody) {
    const { QueueUrl } = await this.sqs.getQueueUrl({ QueueName: this.name(queue) });
    await this.sqs.sendMessage({ QueueUrl, MessageBody });
  }

  async queueDepth(queue) {
    const { QueueUrl } = await this.sqs.getQueueUrl({ QueueName: this.name(queue) });
    const { Attributes } = await this.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] });
    return (
      Number(Attributes.ApproximateNumberOfMessages) +
      Number(Attributes.ApproximateNumberOfMessagesNotVisible)
    );
  }

  async drained(queue) {
    await until(
      () => this.queueDepth(queue),
      (depth) => depth === 0,
    );
  }

  get filesFolder() {
    return this.env.ENDCAP_STORAGE_URL.startsWith('file:')
      ? fileURLToPath(this.env.ENDCAP_STORAGE_URL)
      : undefined;
  }

  /** The keys in file storage that start with `prefix`. */
  async files(prefix) {
    const keys = this.filesFolder
      ? readdirSync(this.filesFolder, { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map((entry) => relative(this.filesFolder, join(entry.parentPath, entry.name)))
      : ((await this.s3.listObjectsV2({ Bucket: 'endcap', Prefix: `data/${prefix}` })).Contents ?? []).map(
          ({ Key }) => Key.slice(5),
        );
    return keys.filter((key) => key.startsWith(prefix)).sort();
  }

  async readBytes(key) {
    if (this.filesFolder) return readFileSync(join(this.filesFolder, key));
    const { Body } = await this.s3.getObject({ Bucket: 'endcap', Key: `data/${key}` });
    return Buffer.from(await Body.transformToByteArray());
  }

  async readFile(key) {
    return (await this.readBytes(key)).toString();
  }

  /** Also fails if the service made an AWS call that the published IAM policy does not allow. */
  async stop() {
    await Promise.all(this.instances.map((instance) => instance.stop('SIGKILL')));
    for (const proxy of Object.values(this.proxies)) proxy.stop();
    await this.#standIns?.stop('SIGKILL');
    await this.#mysql?.query(`DROP DATABASE ${new URL(this.env.ENDCAP_DATABASE_URL).pathname.slice(1)}`);
    await this.#mysql?.end();
    const calls = new Set(readFileSync(this.#callsFile, 'utf8').split('\n').filter(Boolean));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    const policy = JSON.parse(readFileSync(join(ROOT, 'docs/iam-policy.json'), 'utf8'));
    const denied = [...calls].filter(
      (action) => !policy.Statement.some(({ Action }) => Action.includes(action)),
    );
    if (denied.length > 0) throw new Error(`docs/iam-policy.json does not allow ${denied.join(', ')}`);
  }

  get #clockFile() {
    return join(this.folder, 'clock');
  }

  get #callsFile() {
    return join(this.folder, 'aws-calls');
  }

  #openSqlite() {
    return new Database(decodeURIComponent(new URL(this.env.ENDCAP_DATABASE_URL).pathname), {
      timeout: 10_000,
    });
  }

  #launchOptions(env) {
    return {
      root: this.#root,
      nodeArgs: ['--import', pathToFileURL(join(ROOT, 'test/support/preload.js')).href],
      env: { ...this.env, TEST_CLOCK_FILE: this.#clockFile, TEST_AWS_CALLS_FILE: this.#callsFile, ...env },
    };
  }

  async #startStandIns() {
    this.#standIns = startStandIns(this.storesFolder);
    const [printed] = await this.#standIns.waitFor(/^{.*}$/m);
    const env = Object.assign(this.env, JSON.parse(printed));
    if (DYNAMODB_URL) env.AWS_ENDPOINT_URL_DYNAMODB = DYNAMODB_URL;
    const config = {
      region: env.AWS_REGION,
      credentials: { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY },
    };
    this.dynamo = new DynamoDB({ ...config, endpoint: env.AWS_ENDPOINT_URL_DYNAMODB });
    this.sqs = new SQS({ ...config, endpoint: env.AWS_ENDPOINT_URL_SQS, useQueueUrlAsEndpoint: false });
    this.s3 = new S3({ ...config, endpoint: env.AWS_ENDPOINT_URL_S3, forcePathStyle: true });
  }

  async #useMysql(database) {
    this.#mysql = await createConnection(MYSQL_URL);
    await this.#mysql.query(`CREATE DATABASE ${database}`);
    await this.#mysql.query(`USE ${database}`);
    this.env.ENDCAP_DATABASE_URL = `${MYSQL_URL}/${database}`;
  }

  #fillStores({ s3 }) {
    const migrate = () => this.#migrate({ s3 });
    if (DYNAMODB_URL || this.#root !== ROOT) return migrate();
    return new StoreTemplate({ s3, mysql: this.#mysql }).fill(this.storesFolder, migrate);
  }

  /** The stand-ins are stopped afterwards, so that their files can be copied. */
  async #migrate({ s3 }) {
    await this.#startStandIns();
    if (s3) await this.s3.createBucket({ Bucket: 'endcap' });
    const { code, output } = await this.run(['migrate']);
    await this.#standIns.stop('SIGKILL');
    if (code !== 0) throw new Error(output);
  }

  async #insertProxies() {
    for (const name of ['dynamodb', 'sqs', 's3']) {
      const setting = `AWS_ENDPOINT_URL_${name.toUpperCase()}`;
      this.proxies[name] = await FaultyProxy.start(this.env[setting]);
      this.env[setting] = this.proxies[name].url;
    }
    if (!MYSQL_URL) return;
    const url = new URL(this.env.ENDCAP_DATABASE_URL);
    this.proxies.sql = await TcpProxy.start(Number(url.port));
    url.port = String(this.proxies.sql.port);
    this.env.ENDCAP_DATABASE_URL = url.href;
  }
}

/** A stack for the length of a jest file or `describe`. Faults are healed after each test. */
export function useStack(options) {
  const stack = new Stack();
  beforeAll(() => stack.start(options));
  afterEach(() => Object.values(stack.proxies).forEach((proxy) => proxy.heal()));
  afterAll(() => stack.stop());
  return stack;
}
