import { DAY_MS, MINUTE_MS, type Micros, compareCodePoints } from '#core';

/** The ledger's name among the consumers of event files. */
export const LEDGER_CONSUMER = 'ledger';

/** An id is charged once in this long. It is also how long a spend can be looked up and reversed. */
export const REPEAT_WINDOW_MS = 35 * DAY_MS;

/** How long an instance remembers an id by itself. Repeats that close together are looked for most often. */
export const RECENT_WINDOW_MS = 15 * MINUTE_MS;

/** One acceptance of a spend by one instance. A spend that was sent twice may have two. */
export interface Charge {
  /** `writer:sequence`: the journal that accepted it, and its place there. */
  readonly charge: string;
  readonly campaignId: string;
  readonly spendId: string;
  readonly micros: Micros;
  readonly acceptedAt: number;
  /** When it happened, which is where analytics has it. */
  readonly at: number;
  /** The campaign's local day, whose cap it counted against. */
  readonly day: string;
  /** `EventDimensions` as JSON, if it paid for an event. */
  readonly dimensions?: string | null;
  /** It is a repeat if its id was charged this recently. A charge keeps the window that applied when it was accepted. */
  readonly windowMs: number;
  /** The entry that has given its money back, if any has. A charge gets at most one. */
  readonly correction: 'repeat' | 'reversal' | null;
}

/** The charges of one id within one window. */
export interface ChargedSpend {
  readonly standing: Charge;
  readonly repeats: readonly Charge[];
}

/**
 * Decides which charges of one id stand, oldest first. The first one does, unless a later one was reversed before the
 * first reached the ledger: crediting that one too would give its money back twice.
 */
function resolveCharges(charges: readonly Charge[]): ChargedSpend[] {
  // A rebuilt file may hold a charge that another file has too.
  const distinct = new Map(charges.map((charge) => [charge.charge, charge]));
  const inOrder = [...distinct.values()].toSorted(
    (a, b) => a.acceptedAt - b.acceptedAt || compareCodePoints(a.charge, b.charge),
  );
  const spends: { standing: Charge; repeats: Charge[] }[] = [];
  for (const charge of inOrder.filter(({ correction }) => correction !== 'repeat')) {
    const last = spends.at(-1);
    if (last === undefined || charge.acceptedAt - last.standing.acceptedAt > charge.windowMs) {
      spends.push({ standing: charge, repeats: [] });
    } else if (charge.correction === 'reversal' && last.standing.correction === null) {
      last.repeats.push(last.standing);
      last.standing = charge;
    } else {
      last.repeats.push(charge);
    }
  }
  for (const credited of inOrder.filter(({ correction }) => correction === 'repeat')) {
    // A repeat that entered the ledger already credited may be a little older than the charge that stands.
    const spend = spends.findLast(
      ({ standing }) => standing.acceptedAt <= credited.acceptedAt + RECENT_WINDOW_MS,
    );
    spend?.repeats.push(credited);
  }
  return spends;
}

/** The repeats among any charges that have yet to be credited. */
export function uncreditedRepeats(charges: readonly Charge[]): Charge[] {
  return [...Map.groupBy(charges, spendKey).values()]
    .flatMap(resolveCharges)
    .flatMap(({ repeats }) => repeats.filter(({ correction }) => correction === null));
}

/** What a look-up or a reversal of one id means now. */
export function currentSpend(charges: readonly Charge[], nowMs: number): ChargedSpend | undefined {
  return resolveCharges(charges).findLast(({ standing }) => nowMs - standing.acceptedAt <= REPEAT_WINDOW_MS);
}

/** No campaign id has a slash, so this is unambiguous. */
export function spendKey({ campaignId, spendId }: Pick<Charge, 'campaignId' | 'spendId'>): string {
  return `${campaignId}/${spendId}`;
}
