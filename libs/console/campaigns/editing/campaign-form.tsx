import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { api, bodyOf } from '../../api/client';
import type { Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { DialogForm } from '../../ui/dialog';
import { Field, IdField, TextField, TimeZoneField } from '../../ui/form';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import { type Attempt, CHANGED_SINCE_TRY } from '../../ui/use-submission';
import { changeCampaign, readCampaign, refreshCampaigns } from '../campaign-data';
import { CAMPAIGN_TERMS } from '../campaign-terms';
import {
  BLANK_DRAFT,
  type CampaignDraft,
  changesBetween,
  draftOf,
  editOf,
  isApplied,
} from './campaign-draft';
import { ScheduleWarning } from './schedule-warning';
import { ServingFields } from './serving-fields';

const FIELD_NAMES = {
  ...Object.fromEntries(Object.entries(CAMPAIGN_TERMS).map(([name, [label]]) => [name, label])),
  id: 'ID',
  beginAt: 'The beginning',
  endAt: 'The end',
};

/** Only a new campaign can leave its zone to the service. */
const ZONE_REQUIRED = { required: true, pattern: String.raw`.*\S.*`, placeholder: 'Such as Europe/Paris' };

export function NewCampaignForm(): ReactNode {
  const navigate = useNavigate();
  const create = async (draft: CampaignDraft, { requestId }: Attempt): Promise<void> => {
    const body = {
      ...changesBetween(BLANK_DRAFT, draft),
      name: draft.name.trim(),
      id: draft.id || undefined,
    };
    const { id } = await bodyOf(
      api.POST('/v1/campaigns', { body, params: { header: { 'Idempotency-Key': requestId } } }),
    ).finally(refreshCampaigns);
    announce('Campaign created. Publish it when it is ready.');
    await navigate(`/campaigns/${id}`);
  };
  return <CampaignForm initial={BLANK_DRAFT} save={create} />;
}

export function EditCampaignForm({ campaign }: { campaign: Versioned<Campaign> }): ReactNode {
  const [openedAt] = useState(Date.now);
  const save = async (draft: CampaignDraft, { mayHaveLanded }: Attempt): Promise<void> => {
    const current = mayHaveLanded ? await readCampaign(campaign.id) : campaign;
    if (current.etag === campaign.etag)
      await changeCampaign(campaign.id, editOf(campaign, draft, openedAt), campaign.etag);
    else {
      await refreshCampaigns();
      if (!isApplied(current, campaign, draft, openedAt)) throw new Error(CHANGED_SINCE_TRY);
    }
    announce('Changes saved.');
  };
  return (
    <CampaignForm
      initial={draftOf(campaign)}
      save={save}
      warn={(draft) => <ScheduleWarning campaign={campaign} draft={draft} nowMs={openedAt} />}
    />
  );
}

interface CampaignFormProps {
  readonly initial: CampaignDraft;
  readonly save: (draft: CampaignDraft, attempt: Attempt) => Promise<void>;
  readonly warn?: (draft: CampaignDraft) => ReactNode;
}

function CampaignForm({ initial, save, warn }: CampaignFormProps): ReactNode {
  const [draft, bind] = useDraft(initial);
  const isNew = initial === BLANK_DRAFT;
  return (
    <DialogForm
      submit={isNew ? 'Create' : 'Save'}
      action={(attempt) => save(draft, attempt)}
      fieldNames={FIELD_NAMES}
    >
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
          {...(!isNew && ZONE_REQUIRED)}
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
      {warn?.(draft)}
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
