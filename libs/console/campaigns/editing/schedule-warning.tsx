import { type ReactNode, useState } from 'react';
import type { Campaign } from '../../api/types';
import { Checkbox } from '../../ui/form';
import { Note } from '../../ui/states';
import { type CampaignDraft, draftOf, keepsBeginning, stateAfter } from './campaign-draft';

const SCHEDULE = ['beginDate', 'beginTime', 'endDate', 'endTime', 'timeZone'] as const;

const CONSENTS: Partial<Record<Campaign['state'], string>> = {
  scheduled: 'Yes, take it off the air until its new beginning',
  ended: 'Yes, end it now: by these dates it is over',
  live: 'Yes, put it on the air now',
};

interface WarningProps {
  readonly campaign: Campaign;
  readonly draft: CampaignDraft;
  readonly nowMs: number;
}

/** What new dates or a new zone would do at once. Going on or off the air needs a tick. */
export function ScheduleWarning({ campaign, draft, nowMs }: WarningProps): ReactNode {
  const [agreedTo, setAgreedTo] = useState<string>();
  const before = draftOf(campaign);
  const state = stateAfter(campaign, draft, nowMs);
  if (state === undefined || SCHEDULE.every((name) => before[name] === draft[name])) return null;
  const consent = campaign.published && (state === 'live') !== (campaign.state === 'live') && CONSENTS[state];
  return (
    <>
      {draft.timeZone.trim() !== campaign.timeZone && (
        <Note tone="info">
          Its dates, hours and daily cap will follow the clocks of {draft.timeZone}.
          {keepsBeginning(campaign, draft, nowMs) && ' Its beginning has passed, and stays the same moment.'}
        </Note>
      )}
      {consent && (
        <Note tone="warning">
          <Checkbox
            label={consent}
            required
            value={agreedTo === state}
            onChange={(isTicked) => setAgreedTo(isTicked ? state : undefined)}
          />
        </Note>
      )}
    </>
  );
}
