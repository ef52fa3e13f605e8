import type { ReactNode } from 'react';
import { api } from '../../api/client';
import type { Budget } from '../../api/types';
import { type Versioned, versionedBodyOf } from '../../api/versions';
import { microsOf } from '../../ui/amounts';
import { AMOUNT_INPUT, SelectField, TextField } from '../../ui/form';
import { formatMoney, plainAmount } from '../../ui/format';
import type { Bind } from '../../ui/use-draft';
import type { Attempt } from '../../ui/use-submission';
import { atCampaign, readBudget, refreshCampaigns } from '../campaign-data';

type Caps = Pick<Budget, 'total' | 'daily' | 'pacing'>;
export type CapsDraft = Record<'total' | 'daily', string> & Pick<Caps, 'pacing'>;

export const NO_CAPS: Caps = { total: null, daily: null, pacing: 'asap' };
export const PACINGS: Record<Budget['pacing'], string> = {
  asap: 'As fast as it comes',
  even: 'Spread evenly',
};
export const CAP_NAMES = { total: 'Total cap', daily: 'Daily cap', pacing: 'Pacing:' };

const AMOUNT_FIELD = { ...AMOUNT_INPUT, placeholder: 'No cap' };

export function capsDraftOf({ total, daily, pacing }: Caps): CapsDraft {
  return { total: total ?? '', daily: daily ?? '', pacing };
}

export function changesTo(budget: Caps, { total, daily, pacing }: CapsDraft): Partial<Caps> {
  const caps = { total: plainAmount(total) || null, daily: plainAmount(daily) || null, pacing };
  return Object.fromEntries(
    Object.entries(caps).filter(([name, value]) => value !== budget[name as keyof Caps]),
  );
}

export function changesCaps(budget: Caps, draft: CapsDraft): boolean {
  return Object.keys(changesTo(budget, draft)).length > 0;
}

/** Whether the draft does nothing but raise or remove caps. */
export function onlyLoosens(budget: Caps, draft: CapsDraft): boolean {
  return (
    draft.pacing === budget.pacing &&
    (['total', 'daily'] as const).every((name) => {
      const [before, after] = [budget[name], plainAmount(draft[name])];
      return !after || (before !== null && microsOf(after) >= microsOf(before));
    })
  );
}

/** `opened` is the budget that the draft was made from. */
export async function saveCaps(
  id: string,
  opened: Versioned<Caps>,
  draft: CapsDraft,
  { mayHaveLanded }: Attempt,
): Promise<Versioned<Budget>> {
  const current = mayHaveLanded ? await readBudget(id) : opened;
  // Caps that are stored are sent again all the same, since only the answer says that they hold everywhere.
  const { etag } = changesCaps(current, draft) ? opened : current;
  const params = { ...atCampaign(id), header: { 'If-Match': etag } };
  return versionedBodyOf(
    api.PATCH('/v1/campaigns/{id}/budget', { params, body: changesTo(opened, draft) }),
  ).finally(refreshCampaigns);
}

/** A new campaign has no `budget` yet. */
export function CapFields({ bind, budget }: { bind: Bind<CapsDraft>; budget?: Budget }): ReactNode {
  return (
    <>
      <div className="pair">
        <TextField
          label="Total cap"
          path="total"
          hint={budget && `${formatMoney(budget.spent)} spent so far.`}
          {...AMOUNT_FIELD}
          {...bind('total')}
        />
        <TextField
          label="Daily cap"
          path="daily"
          hint={budget && `${formatMoney(budget.spentToday)} spent today.`}
          {...AMOUNT_FIELD}
          {...bind('daily')}
        />
      </div>
      <SelectField
        label="Pacing"
        hint="Even pacing spreads the daily cap over the day’s open hours, or else the total over all of them."
        options={PACINGS}
        {...bind('pacing')}
      />
    </>
  );
}
