import type { ReactNode } from 'react';
import type { Budget, Campaign, Import, Schemas } from '../api/types';
import { PACINGS } from '../campaigns/budget/caps';
import { contentDraftOf } from '../campaigns/content/content';
import { REVIEWS } from '../campaigns/delivery';
import { CAMPAIGN_TERMS, type Terms } from '../campaigns/campaign-terms';
import { MODES } from '../lists/upload-fields';
import { formatCount, formatMoney } from '../ui/format';

export type Change = Schemas['Change'];

export const ACTIONS: Record<Change['action'], string> = {
  'campaign.create': 'Created the campaign',
  'campaign.change': 'Edited the campaign',
  'campaign.archive': 'Archived the campaign',
  'campaign.review': 'Reviewed the campaign',
  'advertiser.create': 'Created the advertiser',
  'advertiser.change': 'Renamed the advertiser',
  'budget.change': 'Changed the budget',
  'budget.settle': 'Settled unconfirmed money',
  'reversal.create': 'Asked to reverse spends',
  'list.import': 'Uploaded a list',
  'events.import': 'Uploaded a history of events',
  'import.revert': 'Reverted an upload',
  'segment.create': 'Created the segment',
  'segment.change': 'Edited the segment',
  'segment.delete': 'Deleted the segment',
  'key.create': 'Issued a key',
  'key.revoke': 'Revoked a key',
  'member.create': 'Added a member',
  'member.delete': 'Removed a member',
  'dead_letters.replay': 'Sent failed events again',
  'file.abandon': 'Gave up a damaged file',
  'user.erase': 'Erased a user',
};

const formatCap = (cap: string | null): string => (cap === null ? 'No cap' : formatMoney(cap));

type OtherFields = Pick<Budget, 'total' | 'daily' | 'pacing' | 'spent' | 'unconfirmed'> &
  Pick<Campaign, 'review' | 'reviewReason'> & {
    mode: NonNullable<Import['mode']>;
    spends: number;
    copyOf: string;
    optOut: boolean;
  };

const OTHER_TERMS: Terms<OtherFields> = {
  copyOf: ['Copy of', String],
  review: ['Review', (review) => REVIEWS[review][0]],
  reviewReason: ['Reason', (reason) => reason ?? 'None'],
  optOut: ['Opt-out', (isSo) => (isSo ? 'Yes' : 'No')],
  total: ['Total cap', formatCap],
  daily: ['Daily cap', formatCap],
  pacing: ['Pacing', (pacing) => PACINGS[pacing]],
  spent: ['Spent in all', formatMoney],
  unconfirmed: ['Unconfirmed', formatMoney],
  mode: ['Action', (mode) => MODES[mode]],
  spends: ['Spends', formatCount],
};

/** The log also holds internal ids, and fields that follow from these, such as a campaign's state. */
const TERMS = Object.entries({ ...OTHER_TERMS, ...CAMPAIGN_TERMS } as Terms<Record<string, unknown>>);

export interface FieldChange {
  readonly name: string;
  readonly label: string;
  /** Undefined where the thing did not exist. */
  readonly before: ReactNode;
  readonly after: ReactNode;
}

type Sides = Pick<Change, 'before' | 'after'>;

/** Of something new or deleted, only the fields that are set. */
export function fieldChanges({ before, after }: Sides): FieldChange[] {
  return TERMS.filter(([name]) => (before?.[name] ?? after?.[name] ?? null) !== null).flatMap(
    ([name, [label, describe]]) => {
      if (name === 'content') return contentChanges({ before, after });
      const wordsIn = (fields: Change['after']): ReactNode =>
        fields?.[name] === undefined ? undefined : describe(fields[name]);
      return { name, label, before: wordsIn(before), after: wordsIn(after) };
    },
  );
}

const CONTENT_LABELS = [
  ['title', 'Title'],
  ['text', 'Text'],
  ['image', 'Image'],
  ['link', 'Link'],
  ['otherContent', 'Other content'],
] as const;

/** The parts of the content that differ, as the form names them. */
function contentChanges(sides: Sides): FieldChange[] {
  const [before, after] = [sides.before, sides.after].map(
    (fields) => fields && contentDraftOf((fields.content ?? null) as Campaign['content']),
  );
  return CONTENT_LABELS.filter(([part]) => (before?.[part] ?? '') !== (after?.[part] ?? '')).map(
    ([part, label]) => ({
      name: 'content',
      label,
      before: before ? before[part] || 'None' : undefined,
      after: after ? after[part] || 'None' : undefined,
    }),
  );
}
