import { type ReactNode, useState } from 'react';
import { api } from '../../api/client';
import type { Budget } from '../../api/types';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { AMOUNT_INPUT, SelectField, TextField } from '../../ui/form';
import { formatMoment, formatMoney } from '../../ui/format';
import { Card, Values } from '../../ui/layout';
import { Loaded, Note } from '../../ui/states';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import { type VersionedBudget, atCampaign, refreshCampaigns, useBudget } from '../campaign-data';
import { Spend } from '../campaign-facts';
import { SettleButton } from './settle-button';

export const PACINGS: Record<Budget['pacing'], string> = {
  asap: 'As fast as it comes',
  even: 'Spread evenly',
};

const AMOUNT_FIELD = { ...AMOUNT_INPUT, placeholder: 'No cap' };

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
        {({ remaining, pacing, unconfirmed, asOf }) => (
          <>
            <Values
              look="facts"
              values={{
                'Spent in all': <Spend id={id} cap="total" />,
                'Spent today': <Spend id={id} cap="daily" />,
                Remaining: remaining === null ? 'No cap' : formatMoney(remaining),
                Pacing: PACINGS[pacing],
                'As of': formatMoment(asOf),
              }}
            />
            {unconfirmed !== '0' && (
              <Note tone="warning">
                {formatMoney(unconfirmed)} is held by a server that stopped answering, and may have been
                spent. It clears when that server returns, or when it is settled.
                <SettleButton id={id} unconfirmed={unconfirmed} />
              </Note>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function BudgetForm({ id, budget }: { id: string; budget: VersionedBudget }): ReactNode {
  const [initial] = useState({ total: budget.total ?? '', daily: budget.daily ?? '', pacing: budget.pacing });
  // As of the opening: the page goes on reading the budget, and must not vouch for a colleague's change.
  const [etag] = useState(budget.etag);
  const [draft, bind] = useDraft(initial);
  const cap = (name: 'total' | 'daily'): string | null | undefined =>
    draft[name] === initial[name] ? undefined : draft[name].trim() || null;
  const save = async (): Promise<void> => {
    const pacing = draft.pacing === initial.pacing ? undefined : draft.pacing;
    await api
      .PATCH('/v1/campaigns/{id}/budget', {
        params: { ...atCampaign(id), header: { 'If-Match': etag } },
        body: { total: cap('total'), daily: cap('daily'), pacing },
      })
      .finally(refreshCampaigns);
    announce('Budget saved.');
  };
  return (
    <DialogForm submit="Save" action={save} fieldNames={{ total: 'Total cap', daily: 'Daily cap' }}>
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
        hint="Even pacing spreads the daily cap over the day, or else the total over the campaign’s life."
        options={PACINGS}
        {...bind('pacing')}
      />
    </DialogForm>
  );
}
