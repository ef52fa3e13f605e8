const DEFAULT_SLOTS = 2 ** 21;
const MAX_LOAD = 0.8;

/** An open-addressed hash table. A search for a new id, the usual case, reads only a few fingerprints. */
interface Segment {
  readonly fingerprints: Uint16Array;
  /** Each id's journal sequence, less the segment's first. */
  readonly offsets: Uint32Array;
  readonly firstSequence: number;
  size: number;
  newestMs: number;
}

/**
 * Finds where in the journal an id may be, in under 8 bytes an id. Fifteen minutes at 10,000 a second are nine million
 * ids: too many for a Map, and a SQLite index over them would dirty a page for every spend. A fingerprint can match
 * by chance, so the caller confirms each candidate in the journal, and the answer is exact.
 */
export class IdIndex {
  /** Newest first. Only the newest takes ids, so the oldest can be dropped whole. */
  private segments: Segment[] = [];
  private home = 0;
  private fingerprint = 0;

  constructor(
    private readonly seed: number,
    private readonly slots: number = DEFAULT_SLOTS,
  ) {}

  add(campaignId: string, id: string, sequence: number, atMs: number): void {
    let segment = this.segments[0];
    if (segment === undefined || segment.size >= this.slots * MAX_LOAD) {
      segment = {
        fingerprints: new Uint16Array(this.slots),
        offsets: new Uint32Array(this.slots),
        firstSequence: sequence,
        size: 0,
        newestMs: atMs,
      };
      this.segments.unshift(segment);
    }
    this.hash(campaignId, id);
    let slot = this.home;
    while (segment.fingerprints[slot] !== 0) slot = (slot + 1) & (this.slots - 1);
    segment.fingerprints[slot] = this.fingerprint;
    segment.offsets[slot] = sequence - segment.firstSequence;
    segment.size++;
    segment.newestMs = Math.max(segment.newestMs, atMs);
  }

  /** The sequences that may hold this id. Nearly always none, or the right one. */
  candidates(campaignId: string, id: string): number[] {
    this.hash(campaignId, id);
    const sequences: number[] = [];
    for (const { fingerprints, offsets, firstSequence } of this.segments) {
      for (let slot = this.home; fingerprints[slot] !== 0; slot = (slot + 1) & (this.slots - 1)) {
        if (fingerprints[slot] === this.fingerprint) sequences.push(firstSequence + (offsets[slot] ?? 0));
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
    // Zero marks an empty slot.
    this.fingerprint = second >>> 16 || 1;
  }
}
