import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { formatMoney as toDecimal, parseMoney } from '../../core/money';
import { hasCode, hasUnknownOutcome } from '../api/api-error';
import { api, inTurn } from '../api/client';
import type { Budget } from '../api/types';
import { type Versioned, versionedBodyOf } from '../api/versions';
import { Spend } from '../campaigns/campaign-facts';
import { useAllowed, useIsStaff } from '../session/caller';
import { DialogButton, DialogForm } from '../ui/dialog';
import { AMOUNT_INPUT, TextField } from '../ui/form';
import { formatMoment, formatMoney, plainAmount } from '../ui/format';
import { Card, Values } from '../ui/layout';
import { Loaded, Note } from '../ui/states';
import { announce } from '../ui/toasts';
import type { Attempt } from '../ui/use-submission';
import { refreshAdvertisers } from './advertiser-directory';

interface CapProps {
  readonly id: string;
  readonly budget: Versioned<Budget>;
}

function readBalance(id: string): Promise<Versioned<Budget>> {
  return versionedBodyOf(api.GET('/v1/advertisers/{id}/budget', { params: { path: { id } } }));
}

export function useBalance(id: string): UseQueryResult<Versioned<Budget>> {
  return useQuery({ queryKey: ['advertisers', 'budget', id], queryFn: () => inTurn(() => readBalance(id)) });
}

export function describeBalance({ remaining }: Budget): string {
  return remaining === null ? 'No cap' : formatMoney(remaining);
}

export function BalanceCard({ id }: { id: string }): ReactNode {
  const query = useBalance(id);
  const [mayManage, isStaff] = [useAllowed('manage'), useIsStaff()];
  return (
    <Card
      title="Balance"
      actions={
        mayManage &&
        isStaff &&
        query.data && (
          <>
            <DialogButton label="Set cap" title="Set the cap">
              <CapForm id={id} budget={query.data} />
            </DialogButton>
            <DialogButton label="Add prepayment" title="Add a prepayment" look="primary">
              <PrepaymentForm id={id} budget={query.data} />
            </DialogButton>
          </>
        )
      }
    >
      <Loaded query={query}>
        {(budget) => (
          <>
            <Values look="figures" values={{ 'Left to spend': describeBalance(budget) }} />
            <Values
              look="facts"
              values={{
                'Spent in all': <Spend spent={budget.spent} cap={budget.total} />,
                'Spent today': formatMoney(budget.spentToday),
                'As of': formatMoment(budget.asOf),
              }}
            />
            {budget.remaining === '0' && (
              <Note tone="warning">No campaign is shown until there is a new prepayment.</Note>
            )}
            {isStaff && budget.unconfirmed !== '0' && (
              <Note tone="info">
                {formatMoney(budget.unconfirmed)} is held by a server that stopped answering. It clears once
                its campaigns’ budgets have settled.
              </Note>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** The version that was read keeps a prepayment from counting twice, or from undoing a colleague's. */
async function saveCap(
  { id, budget }: CapProps,
  total: string | null,
  { mayHaveLanded }: Attempt,
): Promise<void> {
  const send = (etag: string | undefined): Promise<unknown> =>
    api.PATCH('/v1/advertisers/{id}/budget', {
      params: { path: { id }, header: { 'If-Match': etag } },
      body: { total },
    });
  await send(budget.etag)
    .catch(async (error: unknown) => {
      if (!hasCode(error, 'precondition_failed') || !(mayHaveLanded || hasUnknownOutcome(error))) throw error;
      const current = await readBalance(id);
      if (current.total !== total) throw error;
      // Sent again all the same, since only the answer says that it holds everywhere.
      await send(current.etag);
    })
    .finally(refreshAdvertisers);
  announce(total === null ? 'The cap is removed.' : `The cap is now ${formatMoney(total)}.`);
}

function PrepaymentForm(props: CapProps): ReactNode {
  const { total, spent } = props.budget;
  const [typed, setTyped] = useState('');
  const amount = parseMoney(typed.trim());
  const raised = toDecimal((parseMoney(total ?? spent) ?? 0n) + (amount ?? 0n));
  return (
    <DialogForm
      submit="Add"
      action={(attempt) => saveCap(props, raised, attempt)}
      fieldNames={{ total: 'The cap' }}
    >
      <TextField label="Amount" required {...AMOUNT_INPUT} value={typed} onChange={setTyped} />
      <p role="status">
        {total === null
          ? `There is no cap yet, so this is added to the ${formatMoney(spent)} spent so far.`
          : `The cap is ${formatMoney(total)}.`}{' '}
        {amount !== undefined && `It becomes ${formatMoney(raised)}.`}
      </p>
    </DialogForm>
  );
}

function CapForm(props: CapProps): ReactNode {
  const [typed, setTyped] = useState(props.budget.total ?? '');
  return (
    <DialogForm
      submit="Save"
      action={(attempt) => saveCap(props, plainAmount(typed) || null, attempt)}
      fieldNames={{ total: 'The cap' }}
    >
      <TextField
        label="Cap over all campaigns"
        path="total"
        placeholder="No cap"
        hint={`All that it may ever spend, including the ${formatMoney(props.budget.spent)} spent so far.`}
        {...AMOUNT_INPUT}
        value={typed}
        onChange={setTyped}
      />
    </DialogForm>
  );
}
