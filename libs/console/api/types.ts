import type { Schemas, operations } from '../../client';

export type { Schemas, operations, paths } from '../../client';
export type Campaign = Schemas['Campaign'];
export type HoursWindow = NonNullable<Campaign['hours']>[number];
export type Advertiser = Schemas['Advertiser'];
export type Segment = Schemas['Segment'];
export type Reason = Schemas['Explanation']['reasons'][number];
export type Budget = Schemas['Budget'];
export type Import = Schemas['Import'];
export type Query = Schemas['Query'];
export type Caller = operations['Keys_current']['responses'][200]['content']['application/json'];
export type Scope = Caller['scopes'][number];

export type BodyOf<Name extends keyof operations> = operations[Name] extends {
  requestBody: { content: { 'application/json': infer Body } };
}
  ? Body
  : never;
