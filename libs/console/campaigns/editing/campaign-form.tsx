import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { api, bodyOf } from '../../api/client';
import { DialogForm } from '../../ui/dialog';
import { Checkbox, Field, TextField, TimeZoneField } from '../../ui/form';
import { announce } from '../../ui/toasts';
import { useDraft } from '../../ui/use-draft';
import { type VersionedCampaign, changeCampaign } from '../campaign-data';
import { BLANK_DRAFT, type CampaignDraft, changesBetween, draftOf } from './campaign-draft';

const FIELD_NAMES = { id: 'ID', beginAt: 'The beginning', endAt: 'The end', timeZone: 'Time zone' };

export function NewCampaignForm(): ReactNode {
  const navigate = useNavigate();
  const create = async (draft: CampaignDraft): Promise<void> => {
    const body = {
      ...changesBetween(BLANK_DRAFT, draft),
      name: draft.name.trim(),
      id: draft.id || undefined,
    };
    const { id } = await bodyOf(api.POST('/v1/campaigns', { body }));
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
        <TextField label="Name" required maxLength={200} {...bind('name')} />
        {isNew && (
          <TextField
            label="ID"
            placeholder="Made for you"
            hint="Letters, digits, - and _. It cannot change."
            pattern="[\w\-]{1,64}"
            {...bind('id')}
          />
        )}
      </div>
      <div className="pair">
        <TextField
          label="First day"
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
        <TimeZoneField hint="For these dates and the daily cap." {...bind('timeZone')} />
        <TextField
          label="Priority"
          type="number"
          required
          hint="Higher comes first in the feed."
          {...bind('priority')}
        />
        <TextField
          label="Stock"
          type="number"
          min={0}
          placeholder="Unlimited"
          hint="Coupons that can be claimed."
          {...bind('stock')}
        />
        <Checkbox label="Targeted" hint="Shown only to the users on its list." {...bind('targeted')} />
      </div>
      <Field label="Content" hint="JSON that the app receives with the campaign.">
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
    </DialogForm>
  );
}
