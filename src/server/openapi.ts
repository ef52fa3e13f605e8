import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { DocumentBuilder, type OpenAPIObject, type SchemaObject, SwaggerModule } from '@nestjs/swagger';
import { PROBLEM_SCHEMA, createAdapter } from '#http';
import { packageVersion } from '#runtime';
import { UPLOAD_BODY_EXTENSION } from '../imports/index.js';
import { AppModule } from './app.module.js';

const INTRODUCTION = `Campaign feeds, budgets and reports. Press **Authorize** and paste a key to try any route. \
The examples build on each other, from the top down. Leave the deletions for last.

Money is a decimal string with at most 6 places, and is never rounded. Ids are exact, case-sensitive text. \
Errors are \`application/problem+json\` with a stable \`code\`, and an unknown field or query parameter is an error.`;

/** In the order in which their examples can be tried. */
const TAGS = [
  'Advertisers',
  'Campaigns',
  'Audiences',
  'Segments',
  'Budgets',
  'Feed',
  'Events',
  'Spend',
  'Claims',
  'Ledger',
  'Analytics',
  'Reports',
  'Imports',
  'Changes',
  'Privacy',
  'Keys',
  'Members',
  'Operations',
];

const PROBLEM: SchemaObject = {
  ...PROBLEM_SCHEMA,
  properties: {
    ...PROBLEM_SCHEMA.properties,
    reasons: { type: 'array', description: 'With `not_eligible`.', items: { type: 'string' } },
  },
};

function describeApi(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setTitle('Endcap')
    .setDescription(INTRODUCTION)
    .setVersion(packageVersion())
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
  const document = SwaggerModule.createDocument(app, base, {
    operationIdFactory: (controller, method) => `${controller.replace(/Controller$/, '')}_${method}`,
  });
  document.tags = TAGS.map((name) => ({ name }));
  document.components = {
    ...document.components,
    schemas: { ...document.components?.schemas, Problem: PROBLEM },
  };
  for (const operation of Object.values(document.paths).flatMap(
    (path) => Object.values(path) as Record<string, unknown>[],
  )) {
    operation.requestBody ??= operation[UPLOAD_BODY_EXTENSION];
    delete operation[UPLOAD_BODY_EXTENSION];
  }
  return JSON.parse(JSON.stringify(document, tidy)) as OpenAPIObject;
}

/** Mends what zod writes: bounds that only say "an integer", and `nullable` on a union, where OpenAPI 3.0 ignores it. */
function tidy(key: string, value: unknown): unknown {
  if (typeof value === 'string') return value;
  if ((key === 'minimum' || key === 'maximum') && Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER)
    return undefined;
  const {
    nullable,
    anyOf: [first, ...others] = [],
    ...rest
  } = (value ?? {}) as { nullable?: boolean; anyOf?: object[] };
  return nullable && first ? { ...rest, anyOf: [{ ...first, nullable }, ...others] } : value;
}

type JsonSampler = (schema: unknown, config: unknown, mediaType: string, example: unknown) => unknown;

/** A plugin, which runs in the page. Swagger UI takes JSON Lines for JSON, and would offer its example in quotes. */
function keepTextExamples({
  fn: { getJsonSampleSchema },
}: {
  fn: { getJsonSampleSchema: JsonSampler };
}): object {
  const sample: JsonSampler = (schema, config, mediaType, example) =>
    typeof example === 'string' ? example : getJsonSampleSchema(schema, config, mediaType, example);
  return { fn: { getJsonSampleSchema: sample } };
}

export function serveSwaggerUi(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), {
    customSiteTitle: 'Endcap API',
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    // By default the page would send the document's address to a validator on another host.
    swaggerOptions: { validatorUrl: null, tryItOutEnabled: true, plugins: [keepTextExamples] },
  });
}

export async function printOpenApi(): Promise<void> {
  const noEnvironment = (): never => {
    throw new Error('A preview makes no providers.');
  };
  const app = await NestFactory.create(AppModule.register(noEnvironment), createAdapter(), {
    preview: true,
    logger: false,
    abortOnError: false,
  });
  process.stdout.write(`${JSON.stringify(describeApi(app), null, 2)}\n`);
}
