import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { api, bodyOf, newRequestId } from '../../api/client';
import { DialogForm } from '../../ui/dialog';
import { Field, IdField, TextField, TimeZoneField } from '../../ui/form';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import { type VersionedCampaign, changeCampaign } from '../campaign-data';
import { CAMPAIGN_TERMS } from '../campaign-terms';
import { BLANK_DRAFT, type CampaignDraft, changesBetween, draftOf } from './campaign-draft';
import { ServingFields } from './serving-fields';

const FIELD_NAMES = {
  ...Object.fromEntries(Object.entries(CAMPAIGN_TERMS).map(([name, [label]]) => [name, label])),
  id: 'ID',
  beginAt: 'The beginning',
  endAt: 'The end',
};

export function NewCampaignForm(): ReactNode {
  const navigate = useNavigate();
  const [requestId] = useState(newRequestId);
  const create = async (draft: CampaignDraft): Promise<void> => {
    const body = {
      ...changesBetween(BLANK_DRAFT, draft),
      name: draft.name.trim(),
      id: draft.id || undefined,
    };
    const { id } = await bodyOf(
      api.POST('/v1/campaigns', { body, params: { header: { 'Idempotency-Key': requestId } } }),
    );
    announce('Campaign created. Publish it when it is ready.');
    await navigate(`/campaigns/${id}`);
  };
  return <CampaignForm initial={BLANK_DRAFT} save={create} />;
}

export function EditCampaignForm(latest: VersionedCampaign): ReactNode {
  // The version that the form was opened on, whatever a refresh brings meanwhile.
  const [{ campaign, etag }] = useState(latest);
  const initial = draftOf(campaign);
  const save = async (draft: CampaignDraft): Promise<void> => {
    await changeCampaign(campaign.id, changesBetween(initial, draft), etag);
    announce('Changes saved.');
  };
  return <CampaignForm initial={initial} save={save} />;
}

function CampaignForm({
  initial,
  save,
}: {
  initial: CampaignDraft;
  save: (draft: CampaignDraft) => Promise<void>;
}): ReactNode {
  const [draft, bind] = useDraft(initial);
  const isNew = initial === BLANK_DRAFT;
  return (
    <DialogForm submit={isNew ? 'Create' : 'Save'} action={() => save(draft)} fieldNames={FIELD_NAMES}>
      <div className="pair">
        <TextField label="Name" path="name" required maxLength={200} {...bind('name')} />
        {isNew && <IdField placeholder="Made for you" {...bind('id')} />}
      </div>
      <div className="pair">
        <TextField
          label="First day"
          path="beginAt"
          type="date"
          hint={isNew ? 'Leave empty to begin now.' : undefined}
          required={!isNew || draft.beginTime !== ''}
          {...bind('beginDate')}
        />
        <TextField
          label="Begins at"
          type="time"
          hint="Leave empty for the start of the day."
          {...bind('beginTime')}
        />
        <TextField
          label="Last day"
          path="endAt"
          type="date"
          hint="Leave empty for no end."
          min={draft.beginDate}
          required={draft.endTime !== ''}
          {...bind('endDate')}
        />
        <TextField
          label="Ends at"
          type="time"
          hint="Leave empty to include the whole day."
          {...bind('endTime')}
        />
        <TimeZoneField
          path="timeZone"
          hint="For these dates, its hours and its caps."
          {...bind('timeZone')}
        />
        <TextField
          label="Priority"
          path="priority"
          type="number"
          required
          hint="Higher comes first in the feed."
          {...bind('priority')}
        />
        <TextField
          label="Stock"
          path="stock"
          type="number"
          min={0}
          placeholder="Unlimited"
          hint="Coupons that can be claimed."
          {...bind('stock')}
        />
      </div>
      <Field label="Content" path="content" hint="JSON that the app receives with the campaign.">
        {(control) => (
          <textarea
            {...control}
            rows={3}
            spellCheck={false}
            value={draft.content}
            onChange={(event) => bind('content').onChange(event.target.value)}
          />
        )}
      </Field>
      <ServingFields bind={bind} />
    </DialogForm>
  );
}
