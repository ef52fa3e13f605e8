import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { api, bodyOf } from '../../api/client';
import type { Campaign } from '../../api/types';
import { useIsStaff } from '../../session/caller';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { IdField, TextField } from '../../ui/form';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import type { Attempt } from '../../ui/use-submission';
import { atCampaign, refreshCampaigns } from '../campaign-data';

export function CopyButton({ campaign }: { campaign: Campaign }): ReactNode {
  return (
    <DialogButton label="Copy" title={`Copy “${campaign.name}”`}>
      <CopyForm campaign={campaign} />
    </DialogButton>
  );
}

function CopyForm({ campaign }: { campaign: Campaign }): ReactNode {
  const navigate = useNavigate();
  const [draft, bind] = useDraft({ name: `${campaign.name} (copy)`, id: '' });
  const copy = async ({ requestId }: Attempt): Promise<void> => {
    const { id } = await bodyOf(
      api.POST('/v1/campaigns/{id}/copies', {
        params: { ...atCampaign(campaign.id), header: { 'Idempotency-Key': requestId } },
        body: { name: draft.name.trim(), id: draft.id || undefined },
      }),
    ).finally(refreshCampaigns);
    announce('Campaign copied. Check its dates, and publish it when it is ready.');
    await navigate(`/campaigns/${id}`);
  };
  return (
    <DialogForm submit="Copy" action={copy} fieldNames={{ id: 'ID' }}>
      <p>
        The copy has the same settings, dates, caps and list. It is unpublished, with no spend and no claims.
        {!useIsStaff() && ' You can copy only your own campaigns, not those that the shop made for you.'}
        {campaign.state === 'archived' && ' An archived campaign’s list is kept for only a day.'}
      </p>
      <div className="pair">
        <TextField label="Name" path="name" required maxLength={200} {...bind('name')} />
        <IdField placeholder="Made for you" {...bind('id')} />
      </div>
    </DialogForm>
  );
}
