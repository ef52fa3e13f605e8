import type { ReactNode } from 'react';
import { api } from '../../api/client';
import type { Budget } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { AMOUNT_INPUT, SelectField, TextField } from '../../ui/form';
import { formatMoment, formatMoney, plainAmount } from '../../ui/format';
import { Card, Values } from '../../ui/layout';
import { Loaded, Note } from '../../ui/states';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import type { Attempt } from '../../ui/use-submission';
import { atCampaign, readBudget, refreshCampaigns, useBudget } from '../campaign-data';
import { Spend } from '../campaign-facts';
import { SettleButton } from './settle-button';

export const PACINGS: Record<Budget['pacing'], string> = {
  asap: 'As fast as it comes',
  even: 'Spread evenly',
};

const AMOUNT_FIELD = { ...AMOUNT_INPUT, placeholder: 'No cap' };
const FIELD_NAMES = { total: 'Total cap', daily: 'Daily cap', pacing: 'Pacing:', endAt: 'A last day' };

export function BudgetCard({ id, isEditable }: { id: string; isEditable: boolean }): ReactNode {
  const query = useBudget(id);
  return (
    <Card
      title="Budget"
      actions={
        isEditable &&
        query.data && (
          <DialogButton label="Set budget" title="Set the budget">
            <BudgetForm id={id} budget={query.data} />
          </DialogButton>
        )
      }
    >
      <Loaded query={query}>
        {({ total, daily, spent, spentToday, remaining, pacing, unconfirmed, selfSettling, asOf }) => (
          <>
            <Values
              look="facts"
              values={{
                'Spent in all': <Spend spent={spent} cap={total} />,
                'Spent today': <Spend spent={spentToday} cap={daily} />,
                Remaining: remaining === null ? 'No cap' : formatMoney(remaining),
                Pacing: PACINGS[pacing],
                'As of': formatMoment(asOf),
              }}
            />
            {unconfirmed !== '0' && (
              <Unconfirmed id={id} unconfirmed={unconfirmed} selfSettling={selfSettling} />
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

interface UnconfirmedProps {
  readonly id: string;
  readonly unconfirmed: string;
  readonly selfSettling: string | undefined;
}

function Unconfirmed({ id, unconfirmed, selfSettling }: UnconfirmedProps): ReactNode {
  const held = `${formatMoney(unconfirmed)} is held by a server that stopped answering, and may have been spent.`;
  if (selfSettling === unconfirmed)
    return <Note tone="info">{held} It will settle by itself, normally within five minutes.</Note>;
  return (
    <Note tone="warning">
      {held}{' '}
      {selfSettling === undefined
        ? 'It clears'
        : `Of that, ${formatMoney(selfSettling)} will settle by itself. The rest clears`}{' '}
      when that server returns, or when it is settled.
      <SettleButton id={id} unconfirmed={unconfirmed} />
    </Note>
  );
}

function BudgetForm({ id, budget }: { id: string; budget: Versioned<Budget> }): ReactNode {
  const [draft, bind] = useDraft({
    total: budget.total ?? '',
    daily: budget.daily ?? '',
    pacing: budget.pacing,
  });
  const save = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const caps = {
      ...draft,
      total: plainAmount(draft.total) || null,
      daily: plainAmount(draft.daily) || null,
    };
    const changesTo = (other: Budget): Partial<typeof caps> =>
      Object.fromEntries(
        Object.entries(caps).filter(([name, value]) => value !== other[name as keyof Budget]),
      );
    const current = mayHaveLanded ? await readBudget(id) : budget;
    // Caps that are stored are sent again all the same, since only the answer says that they hold everywhere.
    const { etag } = Object.keys(changesTo(current)).length === 0 ? current : budget;
    await api
      .PATCH('/v1/campaigns/{id}/budget', {
        params: { ...atCampaign(id), header: { 'If-Match': etag } },
        body: changesTo(budget),
      })
      .finally(refreshCampaigns);
    announce('Budget saved.');
  };
  return (
    <DialogForm submit="Save" action={save} fieldNames={FIELD_NAMES}>
      <div className="pair">
        <TextField
          label="Total cap"
          path="total"
          hint={`${formatMoney(budget.spent)} spent so far.`}
          {...AMOUNT_FIELD}
          {...bind('total')}
        />
        <TextField
          label="Daily cap"
          path="daily"
          hint={`${formatMoney(budget.spentToday)} spent today.`}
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
    </DialogForm>
  );
}
