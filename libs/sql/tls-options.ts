import { readFileSync } from 'node:fs';
import rdsProfile from 'aws-ssl-profiles';
import type { SslOptions } from 'mysql2';
import { z } from 'zod';
import { readJson } from '#core';

const sslSchema = z.union([z.boolean(), z.record(z.string(), z.unknown())]);

/**
 * The TLS options in a database URL's query: `sslCa` names a file of certificates to trust, and `ssl` is mysql2's.
 * Left to itself, mysql2 accepts any host's certificate from a trusted authority, such as any customer's of RDS.
 */
export function tlsOptions(query: URLSearchParams): SslOptions | undefined {
  const caFile = query.get('sslCa');
  const given = parseSsl(query.get('ssl') ?? String(caFile !== null));
  if (given === undefined && caFile !== null) throw new Error('sslCa needs TLS, which ssl=false turns off.');
  return (
    given && { verifyIdentity: true, ...given, ...(caFile !== null && { ca: readCertificates(caFile) }) }
  );
}

function parseSsl(text: string): SslOptions | undefined {
  if (text === 'Amazon RDS') return { ca: rdsProfile.ca };
  const ssl = readJson(text, sslSchema);
  if (ssl === undefined) throw new Error('ssl must be true, false, "Amazon RDS" or a JSON object.');
  if (ssl === false) return undefined;
  return ssl === true ? {} : ssl;
}

function readCertificates(file: string): string {
  const text = readFileSync(file, 'utf8');
  if (!text.includes('-----BEGIN CERTIFICATE-----'))
    throw new Error(`sslCa: ${file} holds no certificate in PEM format.`);
  return text;
}
