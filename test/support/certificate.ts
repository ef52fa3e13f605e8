import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A new self-signed certificate for one host name. `file` holds it, for a client to trust. */
export function certificateFor(host, folder) {
  const [file, keyFile] = [join(folder, `${host}.pem`), join(folder, `${host}.key`)];
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${host} -addext subjectAltName=DNS:${host}`;
  execFileSync('openssl', [...request.split(' '), '-out', file, '-keyout', keyFile], { stdio: 'ignore' });
  return { file, cert: readFileSync(file), key: readFileSync(keyFile) };
}
