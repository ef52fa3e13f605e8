import { Readable } from 'node:stream';
import { chunkByWeight } from '#core';
import { type Campaign, presentCard } from '../../campaign/index.js';
import type { UserFeed } from './feed.service.js';

/** An answer holds about this much of its own at a time, however large it is and however slowly it is read. */
const PIECE_BYTES = 64 * 1024;
const OPENING = Buffer.from('{"items":[');
const CLOSING = Buffer.from('],"degraded":false}');
const DEGRADED_CLOSING = Buffer.from('],"degraded":true}');

/** A campaign is replaced whole when it changes, so its JSON is written once, after a comma, and shared by all answers. */
const cards = new WeakMap<Campaign, Buffer>();

export interface FeedBody {
  readonly bytes: number;
  readonly content: Buffer | Readable;
}

export function feedBody({ campaigns, degraded }: UserFeed): FeedBody {
  const items = campaigns.map((campaign, index) =>
    index === 0 ? cardOf(campaign).subarray(1) : cardOf(campaign),
  );
  const parts = [OPENING, ...items, degraded ? DEGRADED_CLOSING : CLOSING];
  const bytes = parts.reduce((sum, { length }) => sum + length, 0);
  const content =
    bytes <= PIECE_BYTES ? Buffer.concat(parts, bytes) : Readable.from(pieces(parts), { objectMode: false });
  return { bytes, content };
}

function* pieces(parts: readonly Buffer[]): Generator<Buffer> {
  for (const some of chunkByWeight(parts, ({ length }) => length, { maxWeight: PIECE_BYTES }))
    yield Buffer.concat(some);
}

function cardOf(campaign: Campaign): Buffer {
  let card = cards.get(campaign);
  if (card === undefined)
    cards.set(campaign, (card = Buffer.from(`,${JSON.stringify(presentCard(campaign))}`)));
  return card;
}
