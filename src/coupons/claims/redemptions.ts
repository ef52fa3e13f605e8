import type { StoredEvent } from '../../events/index.js';
import type { Claim, RedemptionRecord } from '../stock/claim-store.js';
import type { Claimed } from '../stock/stock-allocator.js';

/** Each is remembered in the claim's item, so that a late repeat of it is refused. */
export const MAX_REDEMPTIONS = 100;

export type RedemptionRefusal =
  'already_redeemed' | 'redemption_reversed' | 'too_many_redemptions' | 'not_redeemed';

/** The claim's next redemptions, `repeat` if the request has taken effect before, or why it cannot. */
export type RedemptionChange = readonly RedemptionRecord[] | 'repeat' | RedemptionRefusal;

export abstract class RedemptionStore {
  abstract readClaim(campaignId: string, userId: string): Promise<Claim | undefined>;
  /** If the stored claim is still at the revision of `claim`: stores these redemptions. Answers whether it did. */
  abstract setRedemptions(claim: Claim, redemptions: readonly RedemptionRecord[]): Promise<boolean>;
}

export function standingRedemption({ redemptions }: Claim): RedemptionRecord | undefined {
  return redemptions.find(({ givenBackAt }) => givenBackAt === undefined);
}

/** Rises with each redemption and each giving back. */
export function revisionOf({ redemptions }: Pick<Claim, 'redemptions'>): number {
  return redemptions.length + redemptions.filter(({ givenBackAt }) => givenBackAt !== undefined).length;
}

export function redeem(claim: Claim, id: string, nowMs: number): RedemptionChange {
  const earlier = claim.redemptions.find((redemption) => redemption.id === id);
  if (earlier !== undefined) return earlier.givenBackAt === undefined ? 'repeat' : 'redemption_reversed';
  if (standingRedemption(claim) !== undefined) return 'already_redeemed';
  return claim.redemptions.length < MAX_REDEMPTIONS
    ? [...claim.redemptions, { id, at: nowMs }]
    : 'too_many_redemptions';
}

export function giveBack(claim: Claim, id: string, nowMs: number): RedemptionChange {
  const earlier = claim.redemptions.find((redemption) => redemption.id === id);
  if (earlier === undefined) return 'not_redeemed';
  if (earlier.givenBackAt !== undefined) return 'repeat';
  return claim.redemptions.map((redemption) =>
    redemption === earlier ? { ...earlier, givenBackAt: nowMs } : redemption,
  );
}

/** Reads, decides and writes until no other request comes between. Each lost race is another's success, so it ends. */
export async function changeRedemptions(
  store: RedemptionStore,
  { campaignId, userId }: Pick<Claim, 'campaignId' | 'userId'>,
  decide: (claim: Claim) => RedemptionChange,
): Promise<Claimed | RedemptionRefusal | 'not_claimed'> {
  for (;;) {
    const claim = await store.readClaim(campaignId, userId);
    if (claim === undefined) return 'not_claimed';
    const change = decide(claim);
    if (change === 'repeat') return { claim, isNew: false };
    if (typeof change === 'string') return change;
    if (await store.setRedemptions(claim, change))
      return { claim: { ...claim, redemptions: change }, isNew: true };
  }
}

/** All that has happened to a claim. Ids and times are the same at each call, so analytics counts a repeat once. */
export function eventsOf({
  campaignId,
  userId,
  shard,
  serial,
  claimedAt,
  eventId,
  redemptions,
}: Claim): StoredEvent[] {
  const events: StoredEvent[] = [{ type: 'claim', id: eventId, at: claimedAt, campaignId, userId }];
  for (const [index, { at, givenBackAt }] of redemptions.entries()) {
    const id = `${shard}/${serial}/${index}`;
    events.push({ type: 'redemption', id, at, campaignId, userId });
    if (givenBackAt !== undefined)
      events.push({ type: 'redemption_reversed', id, at: givenBackAt, campaignId, userId });
  }
  return events;
}
