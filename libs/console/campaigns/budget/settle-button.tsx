import { type ReactNode, useState } from 'react';
import { api } from '../../api/client';
import { useAllowed } from '../../session/caller';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { SelectField } from '../../ui/form';
import { formatMoney } from '../../ui/format';
import { announce } from '../../ui/toasts';
import { atCampaign, refreshCampaigns } from '../campaign-data';

const ACTIONS = { charge: 'Count it all as spent', release: 'Count only the charges on record' } as const;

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
  const settle = async (): Promise<void> => {
    await api
      .POST('/v1/campaigns/{id}/budget/settlements', { params: atCampaign(id), body: { action } })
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
        hint="Counting it all can never pass the cap, and may overstate. The record can miss the server’s last seconds."
        options={ACTIONS}
        value={action}
        onChange={setAction}
      />
    </DialogForm>
  );
}
