import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './processes.ts';

export const OPENAPI = JSON.parse(readFileSync(join(ROOT, 'docs/openapi.json'), 'utf8'));

export function resolved(schema) {
  const target = schema.$ref ?? schema.allOf?.[0].$ref;
  return target === undefined ? schema : OPENAPI.components.schemas[target.split('/').at(-1)];
}

/** The body that Swagger UI would offer: the schema's example, or one made from its parts. */
function exampleOf(reference) {
  const schema = resolved(reference);
  const given = schema.example ?? schema.default ?? schema.enum?.[0];
  if (given !== undefined) return given;
  const [first] = schema.anyOf ?? schema.oneOf ?? [];
  if (first !== undefined) return exampleOf(first);
  if (schema.type === 'array') return [exampleOf(schema.items)];
  if (schema.type === 'object')
    return Object.fromEntries(
      Object.entries(schema.properties ?? {}).map(([name, property]) => [name, exampleOf(property)]),
    );
  return { string: 'string', boolean: true }[schema.type] ?? schema.minimum ?? 0;
}

/** Every operation of the OpenAPI file, with its examples filled in. */
export function exampleRequests() {
  return Object.entries(OPENAPI.paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, operation]) => {
      const prefilled = ({ schema }) => schema.example ?? schema.default;
      const valueOf = (name) =>
        prefilled(operation.parameters.find((parameter) => parameter.name === name)) ?? 'unknown';
      const query = operation.parameters.filter(
        (parameter) => parameter.in === 'query' && (parameter.required || prefilled(parameter) !== undefined),
      );
      const search = query.map(({ name }) => `${name}=${valueOf(name)}`).join('&');
      const path = template.replace(/\{(\w+)\}/g, (_match, name) => valueOf(name)) + (search && `?${search}`);
      // For a binary body it offers to choose a file.
      const bodies = Object.entries(operation.requestBody?.content ?? {})
        .filter(([, { schema }]) => schema.format !== 'binary')
        .map(([type, { example, schema }]) => [type, example ?? exampleOf(schema)]);
      const [type, body] = bodies[0] ?? [];
      return { method, template, path, operation, type, body, bodies: Object.fromEntries(bodies) };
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
