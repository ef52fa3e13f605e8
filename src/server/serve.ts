import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { errorMessage } from '#core';
import { RequestTracker, createHttpApp } from '#http';
import {
  type Log,
  type Settings,
  StartupError,
  TaskRunner,
  createLog,
  pause,
  serviceUrl,
  stopRequested,
} from '#runtime';
import { deletePartialFiles, takeDataFolder } from '#storage';
import { KeyStore } from '../access/index.js';
import { JOURNAL_FILE } from '../budget/index.js';
import { openEmbeddedStores, openExternalStores } from '../deployment/index.js';
import { upgradeJournal } from '../migrations/index.js';
import { AppModule } from './app.module.js';
import { serveConsole } from './console.js';
import { serveSwaggerUi } from './openapi.js';

/** After the drain. With the default drain, a shutdown ends within 29 s, before an orchestrator's 30. */
const SHUTDOWN_LIMIT_MS = 19_000;
/** For requests under way, such as a slow upload. The flush needs the rest of the limit. */
const REQUEST_GRACE_MS = 8000;

export async function serve(settings: Settings): Promise<void> {
  const stopping = stopRequested();
  const log = createLog(settings.logLevel);
  const dataFolder = await takeDataFolder(settings);
  const { externalStores } = settings;
  await using stores = await (externalStores
    ? openExternalStores(settings, externalStores)
    : openEmbeddedStores(settings, dataFolder));
  if (externalStores === undefined) await deletePartialFiles(fileURLToPath(stores.addresses.storageUrl));
  upgradeJournal(dataFolder.path(JOURNAL_FILE));

  const app = await createHttpApp(
    AppModule.register(() => ({ settings, dataFolder, log, addresses: stores.addresses, sql: stores.sql })),
  );
  serveSwaggerUi(app);
  await serveConsole(app);
  await app.init();
  const url = await listen(app, settings);
  log.info({ url, role: settings.role, spendDurability: settings.spendDurability }, 'listening');
  if (externalStores === undefined) await welcome(app, url, settings);

  const fatalError = await Promise.race([stopping, app.get(TaskRunner).fatalError]);
  await shutDown(app, settings, log);
  if (fatalError) throw fatalError;
}

async function listen(app: NestFastifyApplication, { host, port }: Settings): Promise<string> {
  try {
    await app.listen(port, host);
  } catch (error) {
    await app.close();
    throw new StartupError(`HOST and PORT: cannot listen on ${host}:${port}: ${errorMessage(error)}`);
  }
  return serviceUrl(host, (app.getHttpServer().address() as AddressInfo).port);
}

/** The key is made only once the service listens, so that a failed start cannot use up its one showing. */
async function welcome(app: NestFastifyApplication, url: string, settings: Settings): Promise<void> {
  const issued = settings.adminKey === undefined ? await app.get(KeyStore).issueFirstAdminKey() : undefined;
  const lines = [`Endcap is running at ${url}`, `  Swagger UI  ${url}/docs`, `  Console     ${url}/console/`];
  if (issued !== undefined) lines.push(`  Admin key   ${issued.key}  (shown only this once)`);
  const key = issued?.key ?? (settings.adminKey === undefined ? '$KEY' : '$ENDCAP_ADMIN_KEY');
  lines.push('', `Try: curl -H "Authorization: Bearer ${key}" ${url}/v1/users/u1/campaigns`);
  process.stdout.write(`\n${lines.join('\n')}\n\n`);
}

async function shutDown(app: NestFastifyApplication, { drainMs }: Settings, log: Log): Promise<void> {
  log.info({ drainMs }, 'shutting down');
  app.get(RequestTracker).draining = true;
  await pause(drainMs);
  setTimeout(() => app.getHttpServer().closeAllConnections(), REQUEST_GRACE_MS).unref();
  setTimeout(() => {
    log.error({}, 'shutdown took too long: the journal keeps the spend for the next start');
    process.exit(1);
  }, SHUTDOWN_LIMIT_MS).unref();
  await app.close();
  log.info({}, 'stopped');
}
