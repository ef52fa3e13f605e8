import type { BodyOf, Campaign } from '../../api/types';
import { isMidnight, lastDayBefore, wallClockIn } from '../../ui/format';
import { BLANK_CONTENT, contentDraftOf, contentOf } from '../content/content';
import { BLANK_SERVING, servingDraftOf, servingFieldsOf } from './serving-draft';

type Changes = BodyOf<'Campaigns_change'>;

export const BLANK_DRAFT = {
  id: '',
  name: '',
  beginDate: '',
  beginTime: '',
  endDate: '',
  endTime: '',
  timeZone: '',
  priority: '0',
  stock: '',
  targeted: false,
  advertiserId: '',
  ...BLANK_CONTENT,
  ...BLANK_SERVING,
};
export type CampaignDraft = typeof BLANK_DRAFT;

const timeOf = (instant: string | null): string =>
  instant === null || isMidnight(instant) ? '' : instant.slice(11, 16);

export function draftOf(campaign: Campaign): CampaignDraft {
  const { id, name, beginAt, endAt, timeZone, priority, stock, targeted, content, advertiserId } = campaign;
  return {
    id,
    name,
    beginDate: beginAt.slice(0, 10),
    beginTime: timeOf(beginAt),
    endDate: endAt === null ? '' : lastDayBefore(endAt),
    endTime: timeOf(endAt),
    timeZone,
    priority: String(priority),
    stock: String(stock ?? ''),
    targeted,
    ...contentDraftOf(content),
    advertiserId: advertiserId ?? '',
    ...servingDraftOf(campaign),
  };
}

function fieldsOf(draft: CampaignDraft): Changes {
  const bound = (date: string, time: string): string => (date && time ? `${date}T${time}:00` : date);
  return {
    name: draft.name.trim(),
    timeZone: draft.timeZone.trim() || undefined,
    beginAt: bound(draft.beginDate, draft.beginTime) || undefined,
    endAt: bound(draft.endDate, draft.endTime) || null,
    priority: Number(draft.priority),
    stock: draft.stock === '' ? null : Number(draft.stock),
    targeted: draft.targeted,
    content: contentOf(draft),
    advertiserId: draft.advertiserId || null,
    ...servingFieldsOf(draft),
  };
}

/** Only what was edited, so that a bound that the form shows to the minute is not moved by saving a new name. */
export function changesBetween(before: CampaignDraft, after: CampaignDraft): Changes {
  return differingFields(fieldsOf(before), fieldsOf(after));
}

/** A beginning that has passed is not moved by a change of zone, which could put it in the future. */
export function keepsBeginning(campaign: Campaign, draft: CampaignDraft, nowMs: number): boolean {
  const { beginDate, beginTime } = draftOf(campaign);
  return (
    Date.parse(campaign.beginAt) <= nowMs && draft.beginDate === beginDate && draft.beginTime === beginTime
  );
}

export function editOf(campaign: Campaign, draft: CampaignDraft, nowMs: number): Changes {
  const changes = changesBetween(draftOf(campaign), draft);
  if (changes.timeZone === undefined) return changes;
  // The form shows local times, so in another zone they are other instants.
  const { beginAt, endAt } = fieldsOf(draft);
  return { ...changes, endAt, ...(!keepsBeginning(campaign, draft, nowMs) && { beginAt }) };
}

/** Whether the campaign is now all that the draft says, since an earlier try may have changed a field that this one leaves. */
export function isApplied(current: Campaign, opened: Campaign, draft: CampaignDraft, nowMs: number): boolean {
  const { beginAt, ...others } = changesBetween(draftOf(current), draft);
  const hasBeginning = keepsBeginning(opened, draft, nowMs)
    ? Date.parse(current.beginAt) === Date.parse(opened.beginAt)
    : beginAt === undefined;
  return hasBeginning && Object.keys(others).length === 0;
}

/** The state that the draft's dates would give a published campaign. Undefined while its zone is not known. */
export function stateAfter(
  campaign: Campaign,
  draft: CampaignDraft,
  nowMs: number,
): Campaign['state'] | undefined {
  const now = wallClockIn(draft.timeZone.trim(), nowMs);
  if (now === undefined) return undefined;
  if (!keepsBeginning(campaign, draft, nowMs) && now < `${draft.beginDate}T${draft.beginTime}`)
    return 'scheduled';
  return draft.endDate !== '' && now >= `${draft.endDate}T${draft.endTime || '24:00'}` ? 'ended' : 'live';
}

function differingFields(before: Changes, after: Changes): Changes {
  const differs = ([name, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof Changes]);
  return Object.fromEntries(Object.entries(after).filter(differs));
}
