import { HOUR_MS, type Micros, minMicros } from '#core';

/** What a campaign's next spend is taken to cost. With less than that left, it leaves the feed. */
export interface SmallestSpend {
  readonly micros: Micros;
  readonly at: number;
  /** Whether it comes from refused spends, for want of accepted ones. */
  readonly refused: boolean;
  /** The smallest of the larger spends accepted since, and when the last came. It takes over when this one is old. */
  readonly later: { readonly micros: Micros; readonly lastAt: number } | null;
}

/** The amounts that one instance has seen since it last wrote the budget. */
export interface SeenSpends {
  accepted: Micros | null;
  refused: Micros | null;
  refusals: number;
}

const LATELY_MS = HOUR_MS;
/** One oversized spend must not hide a campaign that has paid for smaller ones, however long ago. */
const REFUSALS_THAT_OUTWEIGH = 3;

export function nothingSeen(): SeenSpends {
  return { accepted: null, refused: null, refusals: 0 };
}

/** The smallest spend accepted lately or, if there was none, the smallest refused. Answers `known` itself if it stands. */
export function updateSmallestSpend(
  known: SmallestSpend | null,
  { accepted, refused, refusals }: SeenSpends,
  nowMs: number,
): SmallestSpend | null {
  const isOld = known === null || nowMs - known.at >= LATELY_MS;
  const later = known?.later && nowMs - known.later.lastAt < LATELY_MS ? known.later.micros : null;
  if (accepted !== null) {
    const micros = minMicros(accepted, later ?? accepted);
    return isOld || known.refused || accepted <= known.micros
      ? { micros, at: nowMs, refused: false, later: null }
      : { ...known, later: { micros, lastAt: nowMs } };
  }
  if (refused === null) return known;
  const replaces =
    known === null ||
    (known.refused
      ? isOld || refused < known.micros
      : isOld && later === null && refused > known.micros && refusals >= REFUSALS_THAT_OUTWEIGH);
  return replaces ? { micros: refused, at: nowMs, refused: true, later: null } : known;
}

/** A refusal is forgotten in time, since a hidden campaign gets no spend that could correct it. */
export function expectedSpend(known: SmallestSpend | null, nowMs: number): Micros {
  return known === null || (known.refused && nowMs - known.at >= LATELY_MS) ? 1n : known.micros;
}
