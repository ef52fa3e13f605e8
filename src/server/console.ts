import { fastifyStatic } from '@fastify/static';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { packagePath } from '#runtime';

/** The console holds a key and shows users' text, so it may reach nothing but this service, and the images of ads. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' https:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export async function serveConsole(app: NestFastifyApplication): Promise<void> {
  await app
    .getHttpAdapter()
    .getInstance()
    .register(async (pages) => {
      pages.addHook('onRequest', (_request, reply, next) => {
        reply.headers({
          'content-security-policy': CONTENT_SECURITY_POLICY,
          'x-content-type-options': 'nosniff',
          'referrer-policy': 'no-referrer',
        });
        next();
      });
      await pages.register(fastifyStatic, {
        root: packagePath('dist/libs/console'),
        prefix: '/console',
        redirect: true,
        decorateReply: false,
        suppressWarning: true,
      });
    });
}
