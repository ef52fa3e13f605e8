import type { BodyOf, Campaign } from '../../api/types';
import { isMidnight, lastDayBefore } from '../../ui/format';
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
  content: '',
  advertiserId: '',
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
    content: content === null ? '' : JSON.stringify(content, null, 2),
    advertiserId: advertiserId ?? '',
    ...servingDraftOf(campaign),
  };
}

/** Only what was edited, so that a bound that the form shows to the minute is not moved by saving a new name. */
export function changesBetween(before: CampaignDraft, after: CampaignDraft): Changes {
  const edited = (...names: (keyof CampaignDraft)[]): boolean =>
    names.some((name) => before[name] !== after[name]);
  const bound = (date: string, time: string): string => (date && time ? `${date}T${time}:00` : date);
  const changes: Changes = {};
  if (edited('name')) changes.name = after.name.trim();
  if (edited('timeZone')) changes.timeZone = after.timeZone.trim() || undefined;
  // The form shows local times, so in another zone they are other instants.
  if (edited('beginDate', 'beginTime', 'timeZone'))
    changes.beginAt = bound(after.beginDate, after.beginTime) || undefined;
  if (edited('endDate', 'endTime', 'timeZone')) changes.endAt = bound(after.endDate, after.endTime) || null;
  if (edited('priority')) changes.priority = Number(after.priority);
  if (edited('stock')) changes.stock = after.stock === '' ? null : Number(after.stock);
  if (edited('targeted')) changes.targeted = after.targeted;
  if (edited('content')) changes.content = parseContent(after.content);
  if (edited('advertiserId')) changes.advertiserId = after.advertiserId.trim() || null;
  return { ...changes, ...differingFields(servingFieldsOf(before), servingFieldsOf(after)) };
}

function differingFields(before: Changes, after: Changes): Changes {
  const differs = ([name, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof Changes]);
  return Object.fromEntries(Object.entries(after).filter(differs));
}

function parseContent(text: string): Changes['content'] {
  try {
    return JSON.parse(text.trim() || 'null', keepDigits) as Changes['content'];
  } catch {
    throw new Error('Content must be JSON, such as {"headline": "Spring sale"}.');
  }
}

/** A number goes to the service as it was typed, to be refused there if it would have to be rounded. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number' || context?.source === undefined) return value;
  return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(context.source);
}
