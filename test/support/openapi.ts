import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './processes.ts';

export const OPENAPI = JSON.parse(readFileSync(join(ROOT, 'docs/openapi.json'), 'utf8'));

export function resolved(schema) {
  const target = schema.$ref ?? schema.allOf?.[0].$ref;
  return target === undefined ? schema : OPENAPI.components.schemas[target.split('/').at(-1)];
}

/** The value that Swagger UI would offer: the schema's example, or one made from its parts. */
function exampleOf(reference) {
  const schema = resolved(reference);
  if (schema.properties === undefined || schema.example !== undefined)
    return schema.example ?? schema.enum?.[0] ?? schema.default;
  return Object.fromEntries(
    Object.entries(schema.properties).map(([name, property]) => [name, exampleOf(property)]),
  );
}

/** Every operation of the OpenAPI file, with its examples filled in. */
export function exampleRequests() {
  return Object.entries(OPENAPI.paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, operation]) => {
      const valueOf = (name) =>
        exampleOf(operation.parameters.find((parameter) => parameter.name === name).schema) ?? 'unknown';
      const query = operation.parameters.filter(
        (parameter) =>
          parameter.in === 'query' && (parameter.required || parameter.schema.example !== undefined),
      );
      const search = query.map(({ name }) => `${name}=${valueOf(name)}`).join('&');
      const path = template.replace(/\{(\w+)\}/g, (_match, name) => valueOf(name)) + (search && `?${search}`);
      const [type, content] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
      return {
        method,
        template,
        path,
        operation,
        type,
        body: content && (content.example ?? exampleOf(content.schema)),
      };
    }),
  );
}

/** Sends every example but the removal of the campaign and the segment that the others need. Answers each with its status. */
export async function sendExamples(api) {
  const needed = ['/v1/campaigns', '/v1/segments'];
  const isRemoval = ({ method, template }) =>
    method === 'delete' && needed.some((path) => template === `${path}/{id}`);
  const requests = exampleRequests()
    .filter((request) => !isRemoval(request))
    .toSorted((a, b) => Number(needed.includes(b.path)) - Number(needed.includes(a.path)));
  const answered = [];
  for (const request of requests) {
    const { method, path, type, body } = request;
    const { status } = await api
      .request(method, path)
      .set(type ? { 'content-type': type } : {})
      .send(body);
    answered.push({ ...request, status });
  }
  return answered;
}
