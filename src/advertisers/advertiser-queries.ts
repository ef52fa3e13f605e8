import type { EntityManager } from 'typeorm';
import { ALREADY_EXISTS, DOT_SEGMENT_RULE, NOT_FOUND, invalidField, isDotSegment } from '#core';
import { findAllIn, nextValue } from '#sql';
import { type Change, recordChange } from '../audit/index.js';
import { type Advertiser, AdvertiserRow, foldId } from './advertiser-row.js';
import type { NewAdvertiser } from './advertiser-schemas.js';

type Authorship = Pick<Change, 'actor' | 'at'>;

/** Makes the other writers of advertisers wait until this transaction ends. */
export async function lockAdvertisers(db: EntityManager): Promise<void> {
  await nextValue(db, 'advertisers');
}

export async function requireAdvertiser(db: EntityManager, id: string): Promise<Advertiser> {
  const advertiser = await db.findOneBy(AdvertiserRow, { id });
  if (advertiser === null) throw NOT_FOUND.because(`There is no advertiser "${id}".`);
  return advertiser;
}

export async function advertiserNames(
  db: EntityManager,
  ids: readonly string[],
): Promise<Map<string, string>> {
  return new Map((await findAllIn(db, AdvertiserRow, 'id', ids)).map(({ id, name }) => [id, name]));
}

export async function createAdvertiser(
  db: EntityManager,
  fields: NewAdvertiser,
  by: Authorship,
): Promise<Advertiser> {
  await lockAdvertisers(db);
  if (await db.existsBy(AdvertiserRow, { id: fields.id }))
    throw ALREADY_EXISTS.because(`There is an advertiser "${fields.id}".`);
  return insert(db, fields, by, 'id');
}

/** For the transaction in which a campaign names an advertiser. A new one is made, with its id for a name. */
export async function ensureAdvertiser(db: EntityManager, id: string, by: Authorship): Promise<void> {
  await lockAdvertisers(db);
  if (await db.existsBy(AdvertiserRow, { id })) return;
  if (isDotSegment(id)) throw invalidField('advertiserId', DOT_SEGMENT_RULE);
  await insert(db, { id, name: id }, by, 'advertiserId');
}

/** `path` is where the request has the id. */
async function insert(
  db: EntityManager,
  { id, name }: NewAdvertiser,
  by: Authorship,
  path: string,
): Promise<Advertiser> {
  const foldedId = foldId(id);
  const twin = await db.findOneBy(AdvertiserRow, { foldedId });
  if (twin !== null) throw invalidField(path, `differs from the advertiser "${twin.id}" only in letter case`);
  const advertiser = { id, foldedId, name, edition: 1, createdAt: by.at };
  await db.insert(AdvertiserRow, advertiser);
  await recordChange(db, { ...by, action: 'advertiser.create', advertiserId: id, after: { id, name } });
  return advertiser;
}
