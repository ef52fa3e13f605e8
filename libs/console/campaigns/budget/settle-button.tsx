import { type ReactNode, useState } from 'react';
import { ApiError } from '../../api/api-error';
import { api } from '../../api/client';
import { useAllowed } from '../../session/caller';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { SelectField } from '../../ui/form';
import { formatMoney } from '../../ui/format';
import { announce } from '../../ui/toasts';
import type { Attempt } from '../../ui/use-submission';
import { atCampaign, readBudget, refreshCampaigns } from '../campaign-data';

const ACTIONS = { charge: 'Count it all as spent', release: 'Count only the charges on record' } as const;
const MOVED = 'The unconfirmed amount has changed, so nothing was settled. Close this to see how it stands.';

interface SettleProps {
  readonly id: string;
  readonly unconfirmed: string;
}

export function SettleButton(props: SettleProps): ReactNode {
  return (
    useAllowed('manage') && (
      <DialogButton label="Settle" title="Settle unconfirmed money">
        <SettleForm {...props} />
      </DialogButton>
    )
  );
}

function SettleForm({ id, unconfirmed }: SettleProps): ReactNode {
  const [action, setAction] = useState<keyof typeof ACTIONS>('charge');
  const settle = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const explainRefusal = async (error: unknown): Promise<void> => {
      if (!(error instanceof ApiError) || error.status !== 412) throw error;
      if (!mayHaveLanded && !error.outcomeUnknown) throw new Error(MOVED);
      if ((await readBudget(id)).unconfirmed !== '0') throw error;
    };
    await api
      .POST('/v1/campaigns/{id}/budget/settlements', {
        params: atCampaign(id),
        body: { action, unconfirmed },
      })
      .catch(explainRefusal)
      .finally(refreshCampaigns);
    announce('Settled.');
  };
  return (
    <DialogForm submit="Settle" action={settle}>
      <p>
        Settle {formatMoney(unconfirmed)} only if that server’s disk is lost. Should it return, the true
        amount replaces this one.
      </p>
      <SelectField
        label="Amount"
        hint="Counting it all can never pass the cap, and may overstate. The record can miss the server’s last seconds, and is not used for money that will settle by itself."
        options={ACTIONS}
        value={action}
        onChange={setAction}
      />
    </DialogForm>
  );
}
