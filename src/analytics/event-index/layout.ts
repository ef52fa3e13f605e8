import type { CatalogFile } from '#catalog';
import { OWN_CHECKSUMS } from '#storage';
import { SLOT_MS } from '../panels/buckets.js';

/** A dictionary file has its values in order of their hash. This is the file beside it, of those hashes alone. */
export function hashesOf(file: CatalogFile): CatalogFile {
  return { ...file, key: file.key.replace(/parquet$/, 'blocks'), checksum: OWN_CHECKSUMS };
}

/**
 * What an index's columns stand for. A dictionary numbers the combinations of these columns of the events, from 1,
 * and 0 means that the first of them is null.
 */
export const DICTIONARIES = {
  session: ['session_id'],
  user: ['user_id'],
  device: ['device'],
  facet: ['type', 'domain', 'category'],
  page: ['url', 'domain'],
  campaign: ['campaign_id'],
} as const;
export type Dictionary = keyof typeof DICTIONARIES;
export const DICTIONARY_NAMES = Object.keys(DICTIONARIES) as Dictionary[];

/** Those that panels filter and group by. The others are only counted. */
export const LABELS = ['device', 'facet', 'page', 'campaign'] as const satisfies Dictionary[];
export type Label = (typeof LABELS)[number];

export const MAX_NUMBER = 2 ** 31 - 2;

export const SLOT_SQL = `(at_ms // ${SLOT_MS})::INTEGER`;

/** An amount is stored in three pieces, so that adding up billions of any one stays exact. */
const PIECE_BITS = 21;
const PIECE_MASK = 2 ** PIECE_BITS - 1;
export const AMOUNT_PIECES = ['low', 'middle', 'high'];
export const AMOUNT_SQL = `low::HUGEINT + middle::HUGEINT * ${2 ** PIECE_BITS} + high::HUGEINT * ${2 ** (2 * PIECE_BITS)}`;

/** An index's tables, from its numbered events. A scan reads the smallest that has the columns it needs. */
export const TABLES = {
  events:
    'SELECT output, session, user, slot, device, facet, page FROM numbered ORDER BY output, session, user, slot, device',
  campaigns:
    'SELECT output, session, user, slot, device, facet, page, campaign FROM numbered WHERE campaign <> 0 ORDER BY output, session',
  totals:
    'SELECT output, slot, device, facet, count(*) AS n FROM numbered GROUP BY ALL ORDER BY output, slot',
  pages: 'SELECT output, page, device, facet, count(*) AS n FROM numbered GROUP BY ALL ORDER BY output, page',
  amounts: `SELECT output, slot, device, facet, page, campaign, micros & ${PIECE_MASK} AS low,
                   (micros >> ${PIECE_BITS}) & ${PIECE_MASK} AS middle, micros >> ${2 * PIECE_BITS} AS high
            FROM numbered WHERE micros <> 0 ORDER BY output, slot`,
};
