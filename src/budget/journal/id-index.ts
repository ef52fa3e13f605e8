const OFFSET_BITS = 21;
const OFFSET_MASK = 2 ** OFFSET_BITS - 1;
const DEFAULT_SLOTS = 2 ** OFFSET_BITS;
const MAX_LOAD = 0.87;

/** An open-addressed hash table. A search for a new id, the usual case, reads little more than a few tags. */
interface Segment {
  /** Eight bits of each id's hash. Zero marks an empty slot. */
  readonly tags: Uint8Array;
  /** The id's fingerprint, and below it the id's journal sequence, less the segment's first. */
  readonly entries: Uint32Array;
  readonly firstSequence: number;
  newestMs: number;
}

/**
 * Finds where in the journal an id may be, in under 6 bytes an id. Fifteen minutes at 10,000 a second are nine million
 * ids: too many for a Map, and a SQLite index over them would dirty a page for every spend. A hash can match
 * by chance, so the caller confirms each candidate in the journal, and the answer is exact.
 */
export class IdIndex {
  /** Newest first. Only the newest takes ids, so the oldest can be dropped whole. */
  private segments: Segment[] = [];
  private home = 0;
  private tag = 0;
  private fingerprint = 0;

  constructor(
    private readonly seed: number,
    private readonly slots: number = DEFAULT_SLOTS,
  ) {}

  /** Sequences must rise from call to call. */
  add(campaignId: string, id: string, sequence: number, atMs: number): void {
    let segment = this.segments[0];
    if (segment === undefined || sequence - segment.firstSequence >= this.slots * MAX_LOAD) {
      segment = {
        tags: new Uint8Array(this.slots),
        entries: new Uint32Array(this.slots),
        firstSequence: sequence,
        newestMs: atMs,
      };
      this.segments.unshift(segment);
    }
    this.hash(campaignId, id);
    let slot = this.home;
    while (segment.tags[slot] !== 0) slot = (slot + 1) & (this.slots - 1);
    segment.tags[slot] = this.tag;
    segment.entries[slot] = (this.fingerprint << OFFSET_BITS) | (sequence - segment.firstSequence);
    segment.newestMs = Math.max(segment.newestMs, atMs);
  }

  /** The sequences that may hold this id. Nearly always none, or the right one. */
  candidates(campaignId: string, id: string): number[] {
    this.hash(campaignId, id);
    const sequences: number[] = [];
    for (const { tags, entries, firstSequence } of this.segments) {
      for (let slot = this.home; tags[slot] !== 0; slot = (slot + 1) & (this.slots - 1)) {
        if (tags[slot] !== this.tag) continue;
        const entry = entries[slot] ?? 0;
        if (entry >>> OFFSET_BITS === this.fingerprint) sequences.push(firstSequence + (entry & OFFSET_MASK));
      }
    }
    return sequences;
  }

  forgetBefore(cutoffMs: number): void {
    this.segments = this.segments.filter(({ newestMs }) => newestMs >= cutoffMs);
  }

  /** Two multiplicative hashes in one pass, left in fields so that the hot path allocates nothing. */
  private hash(campaignId: string, id: string): void {
    let first = this.seed ^ campaignId.length;
    let second = ~this.seed;
    for (let index = 0; index < campaignId.length + id.length; index++) {
      const unit =
        index < campaignId.length ? campaignId.charCodeAt(index) : id.charCodeAt(index - campaignId.length);
      first = Math.imul(first ^ (first >>> 15) ^ unit, 0x9e3779b1);
      second = Math.imul(second ^ (second >>> 13) ^ unit, 0x85ebca77);
    }
    this.home = (Math.imul(first ^ (first >>> 16), 0x7feb352d) >>> 7) & (this.slots - 1);
    this.tag = (second >>> 13) & 0xff || 1;
    this.fingerprint = second >>> OFFSET_BITS;
  }
}
