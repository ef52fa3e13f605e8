import { type ReactNode, useState } from 'react';
import { isWithinHours } from '../../../core/opening-hours';
import type { Campaign } from '../../api/types';
import { useIsStaff } from '../../session/caller';
import { Checkbox } from '../../ui/form';
import { Note } from '../../ui/states';
import { type CampaignDraft, draftOf, keepsBeginning, stateAfter } from './campaign-draft';
import { hoursOf } from './serving-draft';

const SCHEDULE = ['beginDate', 'beginTime', 'endDate', 'endTime', 'timeZone'] as const;

const REVIEWED = ['title', 'text', 'image', 'link', 'otherContent', 'placements', 'newPlacements'] as const;

const STATE_CONSENTS: Partial<Record<Campaign['state'], string>> = {
  scheduled: 'Yes, take it off the air until its new beginning',
  ended: 'Yes, end it now: by these dates it is over',
  live: 'Yes, put it on the air now',
};

interface WarningProps {
  readonly campaign: Campaign;
  readonly draft: CampaignDraft;
  readonly nowMs: number;
}

/** What an edit does to a published campaign at once, where a person may not expect it. */
function consentsFor({ campaign, draft, nowMs }: WarningProps): string[] {
  const before = draftOf(campaign);
  const state = stateAfter(campaign, draft, nowMs);
  if (state === undefined || !campaign.published || campaign.review !== 'approved') return [];
  const [wasLive, isLive] = [campaign.state === 'live', state === 'live'];
  const consents = [
    SCHEDULE.some((name) => before[name] !== draft[name]) && isLive !== wasLive && STATE_CONSENTS[state],
    wasLive &&
      isLive &&
      isWithinHours(campaign, nowMs) &&
      !isWithinHours({ hours: hoursOf(draft), timeZone: draft.timeZone.trim() }, nowMs) &&
      'Yes, take it off the air until its hours begin',
    state !== 'ended' && before.targeted && !draft.targeted && 'Yes, show it to everyone',
  ];
  return consents.filter((consent) => typeof consent === 'string');
}

/** Whether an advertiser has changed what the shop has to approve. */
function needsReview({ campaign, draft }: WarningProps): boolean {
  const before = draftOf(campaign);
  return REVIEWED.some((name) => JSON.stringify(before[name]) !== JSON.stringify(draft[name]));
}

/** Going on or off the air, or out to everyone, needs a tick. */
export function EditWarnings(props: WarningProps): ReactNode {
  const { campaign, draft, nowMs } = props;
  const isResubmitted = !useIsStaff() && campaign.review === 'approved' && needsReview(props);
  return (
    <>
      {draft.timeZone.trim() !== campaign.timeZone && stateAfter(campaign, draft, nowMs) !== undefined && (
        <Note tone="info">
          Its dates, hours and daily cap will follow the clocks of {draft.timeZone}.
          {keepsBeginning(campaign, draft, nowMs) && ' Its beginning has passed, and stays the same moment.'}
        </Note>
      )}
      {isResubmitted &&
        (campaign.state === 'live' ? (
          <Consent label="Yes, take it off the air until the shop has approved this" />
        ) : (
          <Note tone="info">The shop has to approve this change before it is shown.</Note>
        ))}
      {consentsFor(props).map((label) => (
        <Consent key={label} label={label} />
      ))}
    </>
  );
}

function Consent({ label }: { label: string }): ReactNode {
  const [isGiven, setGiven] = useState(false);
  return (
    <Note tone="warning">
      <Checkbox label={label} required value={isGiven} onChange={setGiven} />
    </Note>
  );
}
