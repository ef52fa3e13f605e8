import { StartupError } from '#runtime';

export interface TrinoAddress {
  readonly engine: 'trino';
  /** Without credentials, so that it can be shown. */
  readonly origin: string;
  readonly user: string;
  readonly password: string | undefined;
  readonly catalog: string;
  readonly schema: string;
}

export interface AthenaAddress {
  readonly engine: 'athena';
  readonly workgroup: string;
  readonly database: string;
  /** Undefined where the workgroup decides. */
  readonly outputLocation: string | undefined;
}

const TRINO_FORM = 'trino://[user[:password]@]host[:port]/catalog/schema[?tls=true]';
const ATHENA_FORM = 'athena://workgroup/database[?output=s3://bucket/prefix/]';

/** Reads ENDCAP_QUERY_ENGINE_URL. No refusal repeats any of it, since a misplaced password may be anywhere. */
export function parseEngineUrl(text: string): TrinoAddress | AthenaAddress {
  const url = URL.parse(text);
  if (url?.protocol === 'trino:') return parseTrinoUrl(url);
  if (url?.protocol === 'athena:') return parseAthenaUrl(url);
  return refuse(`must look like ${TRINO_FORM} or ${ATHENA_FORM}`);
}

function parseTrinoUrl(url: URL): TrinoAddress {
  const [, catalog, schema] = /^\/([\w-]+)\/(\w+)\/?$/.exec(url.pathname) ?? [];
  if (!catalog || !schema || !URL.canParse(`http://${url.host}`) || hasMoreThan('tls', url))
    refuse(`must look like ${TRINO_FORM}, with letters, digits and "_" in the schema`);
  const user = decode(url.username) || 'endcap';
  const password = decode(url.password) || undefined;
  const tls = url.searchParams.get('tls') ?? String(password !== undefined);
  if (tls !== 'true' && tls !== 'false') refuse('tls must be true or false');
  if (tls === 'false' && password !== undefined) refuse('a password is only sent over TLS');
  if (/[^ -ÿ]/.test(password ?? '')) refuse('Trino takes only Latin-1 characters in a password');
  if (!/^[!-9;-~]+$/.test(user)) refuse('the user must be ASCII, without spaces or ":"');
  const origin =
    tls === 'true'
      ? `https://${url.hostname}:${url.port || 443}`
      : `http://${url.hostname}:${url.port || 8080}`;
  return {
    engine: 'trino',
    origin,
    user,
    password,
    catalog: catalog.toLowerCase(),
    schema: schema.toLowerCase(),
  };
}

function parseAthenaUrl(url: URL): AthenaAddress {
  if (url.username || url.password) refuse("takes no credentials for Athena, which uses the AWS SDK's");
  const [, database] = /^\/(\w+)\/?$/.exec(url.pathname) ?? [];
  if (!database || !/^[\w.-]{1,128}$/.test(url.host) || hasMoreThan('output', url))
    refuse(`must look like ${ATHENA_FORM}, with letters, digits and "_" in the database`);
  const outputLocation = url.searchParams.get('output') ?? undefined;
  if (outputLocation !== undefined && !/^s3:\/\/[^/]/.test(outputLocation))
    refuse('output must look like s3://bucket/prefix/');
  return { engine: 'athena', workgroup: url.host, database: database.toLowerCase(), outputLocation };
}

function hasMoreThan(option: string, url: URL): boolean {
  return url.hash !== '' || url.searchParams.keys().some((key) => key !== option);
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return refuse('the user and password must be percent-encoded');
  }
}

export function refuse(rule: string): never {
  throw new StartupError(`ENDCAP_QUERY_ENGINE_URL: ${rule}`);
}
