import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { EntityManager } from 'typeorm';
import { insertIfAbsent, nextValue } from '#sql';
import { type ChangeAction, ChangeRow } from './change-row.js';

export interface Change {
  /** For a change that may be recorded more than once, and then counts once. */
  readonly id?: string;
  readonly at: number;
  readonly actor: string;
  readonly action: ChangeAction;
  readonly campaignId?: string | undefined;
  readonly segmentId?: string | undefined;
  /** The advertiser whose keys may read it. Without one, only the shop's may. */
  readonly advertiserId?: string | null | undefined;
  readonly before?: object | null;
  readonly after?: object | null;
}

/** Called in the transaction of the write, so that one cannot be stored without the other. */
export async function recordChange(db: EntityManager, change: Change): Promise<void> {
  const {
    id = randomUUID(),
    campaignId = null,
    segmentId = null,
    advertiserId = null,
    before = null,
    after = null,
  } = change;
  const number = await nextValue(db, 'changes');
  await insertIfAbsent(db, ChangeRow, [
    { ...change, id, number, campaignId, segmentId, advertiserId, before, after },
  ]);
}

/** The fields that differ, as they were and as they are. */
export function differences<Fields extends object>(
  before: Fields,
  after: Fields,
): { before: Partial<Fields>; after: Partial<Fields> } {
  const names = (Object.keys(after) as (keyof Fields)[]).filter(
    (name) => !isDeepStrictEqual(before[name], after[name]),
  );
  const pick = (fields: Fields): Partial<Fields> =>
    Object.fromEntries(names.map((name) => [name, fields[name]])) as Partial<Fields>;
  return { before: pick(before), after: pick(after) };
}
