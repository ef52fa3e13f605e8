import { type PropsWithChildren, type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { hasCode, hasUnknownOutcome } from '../../api/api-error';
import { api, bodyOf } from '../../api/client';
import type { Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { DialogForm } from '../../ui/dialog';
import { Field, IdField, TextField, TimeZoneField } from '../../ui/form';
import { announce } from '../../ui/toasts';
import { type Bind, useDraft } from '../../ui/use-draft';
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
  rebase,
} from './campaign-draft';
import { EditWarnings } from './edit-warnings';
import { ServingFields } from './serving-fields';

const FIELD_NAMES: Record<string, string> = {
  ...Object.fromEntries(Object.entries(CAMPAIGN_TERMS).map(([name, [label]]) => [name, label])),
  id: 'ID',
  beginAt: 'The beginning',
  endAt: 'The end',
};

/** Only a new campaign can leave its zone to the service. */
const ZONE_REQUIRED = { required: true, pattern: String.raw`.*\S.*`, placeholder: 'Such as Europe/Paris' };

export function NewCampaignForm(): ReactNode {
  const navigate = useNavigate();
  const [draft, bind] = useDraft(BLANK_DRAFT);
  const create = async ({ requestId }: Attempt): Promise<void> => {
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
  return <CampaignForm {...{ draft, bind }} initial={BLANK_DRAFT} save={create} />;
}

export function EditCampaignForm({ campaign: opened }: { campaign: Versioned<Campaign> }): ReactNode {
  const [openedAt] = useState(Date.now);
  const [campaign, setCampaign] = useState(opened);
  const [draft, bind, setDraft] = useDraft(draftOf(opened));
  const takeUp = (current: Versioned<Campaign>): never => {
    if (current.state === 'archived') throw new Error('It has been archived, so nothing was saved.');
    const changed = Object.keys(changesBetween(draftOf(campaign), draftOf(current))).map(
      (name) => FIELD_NAMES[name],
    );
    setDraft(rebase(draft, campaign, current));
    setCampaign(current);
    throw new Error(
      `Someone else changed this while you were editing${changed.length > 0 ? `: ${changed.join(', ')}` : ''}. Nothing was saved. The form now has their changes, except in the fields that you have edited. Check it, and save again.`,
    );
  };
  const save = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const current = mayHaveLanded ? await readCampaign(campaign.id) : campaign;
    if (current.etag === campaign.etag)
      await changeCampaign(campaign.id, editOf(campaign, draft, openedAt), campaign.etag).catch(
        async (error: unknown) => {
          if (!hasCode(error, 'precondition_failed') || hasUnknownOutcome(error)) throw error;
          takeUp(await readCampaign(campaign.id));
        },
      );
    else {
      await refreshCampaigns();
      if (!isApplied(current, campaign, draft, openedAt)) throw new Error(CHANGED_SINCE_TRY);
    }
    announce('Changes saved.');
  };
  return (
    <CampaignForm {...{ draft, bind, save }} initial={draftOf(campaign)}>
      <EditWarnings campaign={campaign} draft={draft} nowMs={openedAt} />
    </CampaignForm>
  );
}

interface CampaignFormProps extends PropsWithChildren {
  readonly initial: CampaignDraft;
  readonly draft: CampaignDraft;
  readonly bind: Bind<CampaignDraft>;
  readonly save: (attempt: Attempt) => Promise<void>;
}

/** Its children come last, next to the button that saves. */
function CampaignForm({ initial, draft, bind, save, children }: CampaignFormProps): ReactNode {
  const isNew = initial === BLANK_DRAFT;
  return (
    <DialogForm
      submit={isNew ? 'Create' : 'Save'}
      action={save}
      fieldNames={FIELD_NAMES}
      hasUnsavedWork={JSON.stringify(draft) !== JSON.stringify(initial)}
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
      {children}
    </DialogForm>
  );
}
