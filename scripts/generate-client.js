// Writes the part of the client that comes from the OpenAPI file: the types, and which routes are safe to repeat.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import openapiTS, { COMMENT_HEADER, astToString } from 'openapi-typescript';
import ts from 'typescript';

const FOLDER = 'libs/client/generated';
const document = JSON.parse(readFileSync('docs/openapi.json', 'utf8'));

/** A file that has not changed keeps its time, so that it causes no build. */
function write(name, code) {
  const [path, text] = [`${FOLDER}/${name}`, COMMENT_HEADER + code];
  mkdirSync(FOLDER, { recursive: true });
  if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
}

function routeSet(name, isMember) {
  const routes = Object.entries(document.paths).flatMap(([path, operations]) =>
    Object.entries(operations)
      .filter(([method, operation]) => isMember(operation, method))
      .map(([method]) => `${method.toUpperCase()} ${path}`),
  );
  return `export const ${name}: ReadonlySet<string> = new Set(${JSON.stringify(routes, null, 2)});\n`;
}

write(
  'routes.ts',
  routeSet('IDEMPOTENT_ROUTES', (operation, method) => operation['x-idempotent'] ?? method !== 'post') +
    routeSet('ROUTES_WITH_IDEMPOTENCY_KEY', ({ parameters }) =>
      parameters.some(({ name }) => name === 'Idempotency-Key'),
    ),
);

const operations = Object.values(document.paths).flatMap((methods) => Object.values(methods));
const files = new Set(
  operations
    .flatMap(({ requestBody }) => Object.entries(requestBody?.content ?? {}))
    .filter(([mediaType]) => mediaType !== 'application/json')
    .map(([, { schema }]) => schema),
);

// A flag in a query string is the text `true` or `false`, which a boolean turns into.
for (const parameter of operations.flatMap(({ parameters }) => parameters))
  if (parameter.schema?.enum?.join() === 'true,false')
    parameter.schema = { oneOf: [{ type: 'boolean' }, parameter.schema] };

const types = await openapiTS(document, {
  defaultNonNullable: false,
  emptyObjectsUnknown: true,
  inject: 'export type Upload = string | Blob | Uint8Array | ReadableStream<Uint8Array>;',
  transform: (schema) => (files.has(schema) ? ts.factory.createTypeReferenceNode('Upload') : undefined),
});
write('api.ts', astToString(types));
