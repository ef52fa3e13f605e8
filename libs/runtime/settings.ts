import { resolve } from 'node:path';
import { z } from 'zod';
import { describeField, findInvalidFields, timeZoneSchema, wholeNumberSchema } from '#core';
import { StartupError } from './startup-error.js';

/** An Application Load Balancer needs two failed health checks, at least 5 s apart. */
const DRAIN_SECONDS = 10;
/** Routine work is cheap to do again, so another worker takes it up soon after a kill. */
const BRIEF_LEASE_SECONDS = 6;

function address(pattern: RegExp, example: string): z.ZodType<string, string> {
  return z.string().refine((text) => pattern.test(text) && URL.canParse(text), `must look like ${example}`);
}

/** Sessions and the client's secret travel there. */
function secureAddress(example: string): z.ZodType<string, string> {
  return address(
    /^(https:\/\/[^/]|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))[^?#]*$/,
    `${example}, or be on loopback`,
  );
}

const SIGN_IN_SETTINGS = [
  'ENDCAP_OIDC_ISSUER',
  'ENDCAP_OIDC_CLIENT_ID',
  'ENDCAP_OIDC_CLIENT_SECRET',
] as const;

const environmentSchema = z
  .object({
    HOST: z.string().default('127.0.0.1'),
    PORT: wholeNumberSchema(0, 65_535).default(3000),
    ENDCAP_DATA_DIR: z.string().default('.endcap'),
    ENDCAP_ADMIN_KEY: z
      .string()
      .regex(/^[!-~]{24,256}$/, 'must be 24 to 256 ASCII characters, without spaces')
      .optional(),
    ENDCAP_OIDC_ISSUER: secureAddress('https://login.example.com').optional(),
    ENDCAP_OIDC_CLIENT_ID: z.string().optional(),
    ENDCAP_OIDC_CLIENT_SECRET: z.string().optional(),
    ENDCAP_PUBLIC_URL: secureAddress('https://endcap.example.com').optional(),
    ENDCAP_DATABASE_URL: address(
      /^(mysql:\/\/[^/]+\/[^/?]|sqlite:.)/,
      'mysql://user:password@host/database',
    ).optional(),
    ENDCAP_STORAGE_URL: address(/^(s3:\/\/[^/]|file:.)/, 's3://bucket/prefix or file:/folder').optional(),
    ENDCAP_RESOURCE_PREFIX: z
      .string()
      .regex(/^[\w-]{1,40}$/, 'must be 1 to 40 letters, digits, "_" or "-"')
      .default('endcap'),
    ENDCAP_PROTECT_TABLES: z.enum(['true', 'false']).default('true'),
    ENDCAP_TIME_ZONE: timeZoneSchema.default('UTC'),
    ENDCAP_CURRENCY: z
      .string()
      .toUpperCase()
      .refine(
        (code) => Intl.supportedValuesOf('currency').includes(code),
        'must be an ISO 4217 code, such as USD',
      )
      .optional(),
    ENDCAP_SPEND_DURABILITY: z.enum(['queue', 'disk']).optional(),
    ENDCAP_FLUSH_SECONDS: wholeNumberSchema(1, 60).default(10),
    ENDCAP_CLICK_WINDOW_SECONDS: wholeNumberSchema(0, 86_400).default(60),
    ENDCAP_DRAIN_SECONDS: wholeNumberSchema(0, 300).optional(),
    ENDCAP_IMPORT_WRITES_PER_SECOND: wholeNumberSchema(1, 1_000_000).default(20_000),
    ENDCAP_REPORTS_PER_USER: wholeNumberSchema(1, 100).default(2),
    ENDCAP_JOB_LEASE_SECONDS: wholeNumberSchema(2, 3600).default(30),
    ENDCAP_UPKEEP_SECONDS: wholeNumberSchema(1, 60).default(5),
    ENDCAP_MAX_REQUESTS: wholeNumberSchema(1, 100_000).default(2048),
    ENDCAP_ANALYTICS_MEMORY_MB: wholeNumberSchema(1024, 1_000_000).default(4096),
    ENDCAP_ANALYTICS_THREADS: wholeNumberSchema(1, 256).optional(),
    ENDCAP_DIRECT_QUERY_ROWS: wholeNumberSchema(1, 10_000_000_000).default(5_000_000),
    ENDCAP_QUERY_ENGINE_URL: address(
      /^(trino|athena):\/\/[^/]/,
      'trino://host:8080/catalog/schema',
    ).optional(),
    ENDCAP_DISK_RESERVE_MB: wholeNumberSchema(1, 100_000_000).optional(),
    ENDCAP_CACHE_MB: wholeNumberSchema(1, 100_000_000).default(10_240),
    ENDCAP_PAGE_QUERY_KEYS: z
      .string()
      .transform((keys) => keys.split(',').map((key) => key.trim()))
      .refine(
        (keys) => keys.every((key) => /^[\p{L}\p{N}_.:[\]-]{1,64}$/u.test(key)),
        'must be names of query keys, such as id,page',
      )
      .default([]),
    ENDCAP_RETENTION_DAYS: wholeNumberSchema(1, 100_000).optional(),
    ENDCAP_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
  })
  .refine((env) => (env.ENDCAP_DATABASE_URL === undefined) === (env.ENDCAP_STORAGE_URL === undefined), {
    path: ['ENDCAP_STORAGE_URL'],
    error:
      'must be set when ENDCAP_DATABASE_URL is, and only then: either every store is embedded or none is',
  })
  .superRefine((env, context) => {
    const given = SIGN_IN_SETTINGS.find((name) => env[name] !== undefined);
    for (const name of [...SIGN_IN_SETTINGS, 'ENDCAP_PUBLIC_URL'] as const)
      if (given !== undefined && env[name] === undefined)
        context.addIssue({ code: 'custom', path: [name], message: `must be set when ${given} is` });
  });

export const SETTING_NAMES = Object.keys(environmentSchema.shape);

/** The OpenID Connect provider, and the address at which browsers reach Endcap, which ends in a slash. */
export interface SignInSettings {
  readonly issuer: URL;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly publicUrl: URL;
}

export type Role = 'all' | 'api' | 'worker';

/** The environment, validated once. docs/configuration.md says what each setting means. */
export class Settings {
  readonly host: string;
  readonly port: number;
  readonly dataDir: string;
  readonly adminKey: string | undefined;
  /** Undefined when only keys sign in. */
  readonly signIn: SignInSettings | undefined;
  /** Undefined when the stores are embedded. */
  readonly externalStores: StoreAddresses | undefined;
  readonly resourcePrefix: string;
  readonly protectsTables: boolean;
  readonly timeZone: string;
  readonly currency: string | undefined;
  /** Where a spend must be before it is answered `accepted`. */
  readonly spendDurability: 'queue' | 'disk';
  readonly flushMs: number;
  readonly clickWindowMs: number;
  readonly drainMs: number;
  readonly importWritesPerSecond: number;
  readonly reportsPerUser: number;
  readonly jobLeaseMs: number;
  /** How long a silent worker keeps a queue's message or a background task. */
  readonly briefLeaseMs: number;
  readonly upkeepMs: number;
  readonly maxRequests: number;
  readonly analyticsMemoryMb: number;
  readonly analyticsThreads: number | undefined;
  readonly directQueryRows: number;
  readonly queryEngineUrl: string | undefined;
  readonly cacheBytes: number;
  readonly diskReserveBytes: number | undefined;
  readonly pageQueryKeys: readonly string[];
  readonly retentionDays: number | undefined;
  readonly logLevel: string;

  constructor(
    environment: NodeJS.ProcessEnv,
    readonly role: Role = 'all',
  ) {
    const given = Object.fromEntries(Object.entries(environment).filter(([, value]) => value !== ''));
    const { data: env } = environmentSchema.safeParse(given);
    if (env === undefined) {
      throw new StartupError(findInvalidFields(environmentSchema, given).map(describeField).join('\n'));
    }
    const { ENDCAP_DATABASE_URL: databaseUrl, ENDCAP_STORAGE_URL: storageUrl } = env;
    this.host = env.HOST;
    this.port = env.PORT;
    this.dataDir = resolve(env.ENDCAP_DATA_DIR);
    this.adminKey = env.ENDCAP_ADMIN_KEY;
    const {
      ENDCAP_OIDC_ISSUER: issuer,
      ENDCAP_OIDC_CLIENT_ID: clientId,
      ENDCAP_OIDC_CLIENT_SECRET: clientSecret,
    } = env;
    const publicUrl = env.ENDCAP_PUBLIC_URL?.replace(/\/?$/, '/');
    this.signIn =
      issuer && clientId && clientSecret && publicUrl
        ? { issuer: new URL(issuer), clientId, clientSecret, publicUrl: new URL(publicUrl) }
        : undefined;
    this.externalStores = databaseUrl && storageUrl ? new StoreAddresses(databaseUrl, storageUrl) : undefined;
    this.resourcePrefix = env.ENDCAP_RESOURCE_PREFIX;
    this.protectsTables = env.ENDCAP_PROTECT_TABLES === 'true';
    this.timeZone = env.ENDCAP_TIME_ZONE;
    this.currency = env.ENDCAP_CURRENCY;
    this.spendDurability = env.ENDCAP_SPEND_DURABILITY ?? (this.externalStores ? 'queue' : 'disk');
    this.flushMs = env.ENDCAP_FLUSH_SECONDS * 1000;
    this.clickWindowMs = env.ENDCAP_CLICK_WINDOW_SECONDS * 1000;
    const isLoadBalanced = this.servesApi && databaseUrl?.startsWith('mysql:');
    this.drainMs = (env.ENDCAP_DRAIN_SECONDS ?? (isLoadBalanced ? DRAIN_SECONDS : 0)) * 1000;
    this.importWritesPerSecond = env.ENDCAP_IMPORT_WRITES_PER_SECOND;
    this.reportsPerUser = env.ENDCAP_REPORTS_PER_USER;
    this.jobLeaseMs = env.ENDCAP_JOB_LEASE_SECONDS * 1000;
    this.briefLeaseMs = Math.min(BRIEF_LEASE_SECONDS, env.ENDCAP_JOB_LEASE_SECONDS) * 1000;
    this.upkeepMs = env.ENDCAP_UPKEEP_SECONDS * 1000;
    this.maxRequests = env.ENDCAP_MAX_REQUESTS;
    this.analyticsMemoryMb = env.ENDCAP_ANALYTICS_MEMORY_MB;
    this.analyticsThreads = env.ENDCAP_ANALYTICS_THREADS;
    this.directQueryRows = env.ENDCAP_DIRECT_QUERY_ROWS;
    this.queryEngineUrl = env.ENDCAP_QUERY_ENGINE_URL;
    this.diskReserveBytes = env.ENDCAP_DISK_RESERVE_MB && env.ENDCAP_DISK_RESERVE_MB * 2 ** 20;
    this.cacheBytes = env.ENDCAP_CACHE_MB * 2 ** 20;
    this.pageQueryKeys = env.ENDCAP_PAGE_QUERY_KEYS;
    this.retentionDays = env.ENDCAP_RETENTION_DAYS;
    this.logLevel = env.ENDCAP_LOG_LEVEL;
  }

  get servesApi(): boolean {
    return this.role !== 'worker';
  }

  get runsWorkers(): boolean {
    return this.role !== 'api';
  }
}

export interface StandInAddresses {
  readonly dynamoEndpoint: string;
  readonly sqsEndpoint: string;
  readonly region: string;
  readonly credentials: { readonly accessKeyId: string; readonly secretAccessKey: string };
}

/** Where the stores are. Without `standIns`, the AWS SDK reads its own `AWS_*` settings. */
export class StoreAddresses {
  constructor(
    readonly databaseUrl: string,
    readonly storageUrl: string,
    readonly standIns?: StandInAddresses,
  ) {}
}
