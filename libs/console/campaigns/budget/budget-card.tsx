import type { ReactNode } from 'react';
import type { Budget } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { useIsStaff } from '../../session/caller';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { formatMoment, formatMoney } from '../../ui/format';
import { Card, Values } from '../../ui/layout';
import { Loaded, Note } from '../../ui/states';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import type { Attempt } from '../../ui/use-submission';
import { useBudget } from '../campaign-data';
import { Spend } from '../campaign-facts';
import { CAP_NAMES, CapFields, PACINGS, capsDraftOf, saveCaps } from './caps';
import { SettleButton } from './settle-button';

const FIELD_NAMES = { ...CAP_NAMES, endAt: 'A last day' };

export function BudgetCard({ id, isEditable }: { id: string; isEditable: boolean }): ReactNode {
  const query = useBudget(id);
  const isStaff = useIsStaff();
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
            {isStaff && unconfirmed !== '0' && (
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
  const [draft, bind] = useDraft(capsDraftOf(budget));
  const save = async (attempt: Attempt): Promise<void> => {
    await saveCaps(id, budget, draft, attempt);
    announce('Budget saved.');
  };
  return (
    <DialogForm submit="Save" action={save} fieldNames={FIELD_NAMES}>
      <CapFields bind={bind} budget={budget} />
    </DialogForm>
  );
}
