import { isIPv6 } from 'node:net';

/** How this machine reaches a service that listens on `host`. */
export function serviceUrl(host: string, port: number): string {
  if (host === '0.0.0.0' || host === '::') return `http://127.0.0.1:${port}`;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
