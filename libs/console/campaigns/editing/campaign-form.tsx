import { type PropsWithChildren, type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { hasCode, hasUnknownOutcome } from '../../api/api-error';
import { api, bodyOf } from '../../api/client';
import type { Budget, Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { useIsStaff } from '../../session/caller';
import { announceFailure } from '../../ui/announcements';
import { DialogForm } from '../../ui/dialog';
import { IdField, TextField, TimeZoneField } from '../../ui/form';
import { Note } from '../../ui/states';
import { announce } from '../../ui/toasts';
import { type Bind, rebase, useDraft } from '../../ui/use-draft';
import { type Attempt, CHANGED_SINCE_TRY } from '../../ui/use-submission';
import {
  CAP_NAMES,
  CapFields,
  NO_CAPS,
  capsDraftOf,
  changesCaps,
  changesTo,
  onlyLoosens,
  saveCaps,
} from '../budget/caps';
import { changeCampaign, readBudget, readCampaign, refreshCampaigns } from '../campaign-data';
import { CAMPAIGN_TERMS } from '../campaign-terms';
import { ContentFields } from '../content/content-fields';
import {
  BLANK_DRAFT,
  type CampaignDraft,
  changesBetween,
  draftOf,
  editOf,
  isApplied,
} from './campaign-draft';
import { EditWarnings } from './edit-warnings';
import { ServingFields } from './serving-fields';

const FIELD_NAMES: Record<string, string> = {
  ...Object.fromEntries(Object.entries(CAMPAIGN_TERMS).map(([name, [label]]) => [name, label])),
  ...CAP_NAMES,
  id: 'ID',
  beginAt: 'The beginning',
  endAt: 'The end',
};

/** Only a new campaign can leave its zone to the service. */
const ZONE_REQUIRED = { required: true, pattern: String.raw`.*\S.*`, placeholder: 'Such as Europe/Paris' };

export function NewCampaignForm(): ReactNode {
  const navigate = useNavigate();
  const isStaff = useIsStaff();
  const [draft, bind] = useDraft(BLANK_DRAFT);
  const [caps, bindCaps] = useDraft(capsDraftOf(NO_CAPS));
  const hasCaps = changesCaps(NO_CAPS, caps);
  const create = async (attempt: Attempt): Promise<void> => {
    if (caps.pacing === 'even' && !caps.daily.trim() && !(caps.total.trim() && draft.endDate))
      throw new Error('“Spread evenly” needs a daily cap, or a total cap and a last day.');
    const body = {
      ...changesBetween(BLANK_DRAFT, draft),
      name: draft.name.trim(),
      id: draft.id || undefined,
    };
    const { id } = await bodyOf(
      api.POST('/v1/campaigns', { body, params: { header: { 'Idempotency-Key': attempt.requestId } } }),
    ).finally(refreshCampaigns);
    if (hasCaps)
      await saveCaps(id, { ...NO_CAPS, etag: undefined }, caps, attempt).catch((error: unknown) => {
        // Only after an unknown outcome is the next try known as the same request. Otherwise it would make a second campaign.
        if (hasUnknownOutcome(error)) throw error;
        announceFailure(error as Error, 'The campaign has no budget yet');
      });
    announce(
      `Campaign created. ${isStaff ? 'Publish it when it is ready.' : 'Once published, it is shown when the shop has approved it.'}`,
    );
    await navigate(`/campaigns/${id}`);
  };
  return (
    <CampaignForm {...{ draft, bind }} initial={BLANK_DRAFT} hasNewCaps={hasCaps} save={create}>
      <h3>Budget</h3>
      <CapFields bind={bindCaps} />
    </CampaignForm>
  );
}

/** After a try whose answer was lost, the change that is in the way may be the person's own. */
function isConflict(error: unknown): boolean {
  return hasCode(error, 'precondition_failed') && !hasUnknownOutcome(error);
}

function changedBySomeone(changes: object): Error {
  const names = Object.keys(changes).map((name) => FIELD_NAMES[name]?.replace(/:$/, ''));
  return new Error(
    `Someone else changed this while you were editing${names.length > 0 ? `: ${names.join(', ')}` : ''}. The form now has their changes, except in the fields that you have edited. Check it, and save again.`,
  );
}

interface EditProps {
  readonly campaign: Versioned<Campaign>;
  /** Undefined if it could not be read. The campaign can be edited all the same. */
  readonly budget: Versioned<Budget> | undefined;
}

export function EditCampaignForm({ campaign: opened, budget: openedBudget }: EditProps): ReactNode {
  const [budget, setBudget] = useState(openedBudget);
  const [caps, bindCaps, setCaps] = useDraft(capsDraftOf(openedBudget ?? NO_CAPS));
  const [openedAt] = useState(Date.now);
  const [campaign, setCampaign] = useState(opened);
  const [draft, bind, setDraft] = useDraft(draftOf(opened));
  // The campaign and its budget are two writes, and the second can fail.
  const [savedPart, setSavedPart] = useState<string>();
  const takeUp = (current: Versioned<Campaign>): never => {
    if (current.state === 'archived') throw new Error('It has been archived, so it can no longer be edited.');
    setDraft(rebase(draft, draftOf(campaign), draftOf(current)));
    setCampaign(current);
    throw changedBySomeone(changesBetween(draftOf(campaign), draftOf(current)));
  };
  const saveCampaign = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const current = mayHaveLanded ? await readCampaign(campaign.id) : campaign;
    if (current.etag !== campaign.etag) {
      await refreshCampaigns();
      if (!isApplied(current, campaign, draft, openedAt)) throw new Error(CHANGED_SINCE_TRY);
      return setCampaign(current);
    }
    const saved = await changeCampaign(campaign.id, editOf(campaign, draft, openedAt), campaign.etag).catch(
      async (error: unknown) => {
        if (!isConflict(error)) throw error;
        return takeUp(await readCampaign(campaign.id));
      },
    );
    setCampaign(saved);
  };
  const hasNewCaps = budget !== undefined && changesCaps(budget, caps);
  const saveBudget = async (attempt: Attempt): Promise<void> => {
    if (!hasNewCaps) return;
    const saved = await saveCaps(campaign.id, budget, caps, attempt).catch(async (error: unknown) => {
      if (!isConflict(error) || attempt.mayHaveLanded) throw error;
      const current = await readBudget(campaign.id);
      setCaps(rebase(caps, capsDraftOf(budget), capsDraftOf(current)));
      setBudget(current);
      throw changedBySomeone(changesTo(budget, capsDraftOf(current)));
    });
    setBudget(saved);
    setCaps(capsDraftOf(saved));
  };
  const save = async (attempt: Attempt): Promise<void> => {
    const edit = editOf(campaign, draft, openedAt);
    // Tighter caps go first, so that a new price never runs without them, unless even pacing needs the new last day.
    const needsEnd = caps.pacing === 'even' && Boolean(edit.endAt);
    const capsGoFirst = hasNewCaps && !needsEnd && !onlyLoosens(budget, caps);
    const [first, second] = capsGoFirst ? [saveBudget, saveCampaign] : [saveCampaign, saveBudget];
    await first(attempt);
    await second(attempt).catch((error: unknown) => {
      if (capsGoFirst) setSavedPart('Your changes to the budget have been saved.');
      else if (Object.keys(edit).length > 0) setSavedPart('Your changes outside the budget have been saved.');
      throw error;
    });
    announce('Changes saved.');
  };
  return (
    <CampaignForm {...{ draft, bind, save, hasNewCaps }} initial={draftOf(campaign)}>
      {budget && (
        <>
          <h3>Budget</h3>
          <CapFields bind={bindCaps} budget={budget} />
        </>
      )}
      {savedPart && <Note tone="warning">{savedPart} Cancel does not undo that.</Note>}
      <EditWarnings campaign={campaign} draft={draft} nowMs={openedAt} />
    </CampaignForm>
  );
}

interface CampaignFormProps extends PropsWithChildren {
  readonly initial: CampaignDraft;
  readonly draft: CampaignDraft;
  readonly bind: Bind<CampaignDraft>;
  readonly hasNewCaps: boolean;
  readonly save: (attempt: Attempt) => Promise<void>;
}

/** Its children come last, next to the button that saves. */
function CampaignForm({ initial, draft, bind, hasNewCaps, save, children }: CampaignFormProps): ReactNode {
  const isStaff = useIsStaff();
  const isNew = initial === BLANK_DRAFT;
  return (
    <DialogForm
      submit={isNew ? 'Create' : 'Save'}
      action={save}
      fieldNames={FIELD_NAMES}
      hasUnsavedWork={hasNewCaps || JSON.stringify(draft) !== JSON.stringify(initial)}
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
        {isStaff && (
          <>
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
          </>
        )}
      </div>
      <ContentFields draft={draft} bind={bind} />
      <ServingFields bind={bind} />
      {children}
    </DialogForm>
  );
}
