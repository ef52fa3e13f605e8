import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, bodyOf, inTurn } from '../api/client';
import type { Reason, Schemas } from '../api/types';
import { sentence } from '../ui/format';
import { Badge } from '../ui/indicators';
import { Loaded } from '../ui/states';
import type { Subject } from './subject';

/** The past tense is a clause, since it must also follow "whether". */
const REASONS: Record<Reason, readonly [present: string, past: string]> = {
  not_created: ['It does not exist yet.', 'it did not exist yet'],
  unpublished: ['It is not published.', 'it was not published'],
  not_approved: ['It has not been approved.', 'it had not been approved'],
  not_started: ['It has not begun yet.', 'it had not begun yet'],
  ended: ['It has ended.', 'it had ended'],
  archived: ['It is archived.', 'it was archived'],
  not_in_audience: [
    'This user is not on its list, nor in a segment that it includes.',
    'this user was outside its list and included segments',
  ],
  excluded: [
    'This user is in a segment that it excludes, or has opted out.',
    'this user was in a segment that it excluded, or had opted out',
  ],
  other_placement: ['It is for other placements.', 'it was for other placements'],
  outside_hours: ['It is outside its hours.', 'it was outside its hours'],
  frequency_capped: [
    'This user has seen it as often as its frequency cap allows.',
    'this user had reached its frequency cap',
  ],
  redeemed: ['This user has used its coupon.', 'this user had used its coupon'],
  budget_exhausted: ['Its budget is used up.', 'its budget was used up'],
  daily_budget_exhausted: ['Today’s budget is used up.', 'that day’s budget was used up'],
  advertiser_budget_exhausted: [
    'Its advertiser’s balance is used up.',
    'its advertiser’s balance was used up',
  ],
  paced: [
    'It is held back for now, to spread its budget evenly.',
    'it was held back to spread its budget evenly',
  ],
  sold_out: ['All its coupons have been claimed.', 'all its coupons had been claimed'],
};

const UNCERTAIN = ['Not certain', 'warning'] as const;

function PastVerdict({ visible, reasons, unknown = [] }: Schemas['Explanation']): ReactNode {
  // One known reason is enough, whatever else is unknown.
  if (reasons.length > 0)
    return (
      <>
        <Badge look={['Hidden', 'neutral']} />{' '}
        {sentence(reasons.map((reason) => REASONS[reason][1]).join(', and '))}
      </>
    );
  if (visible === null)
    return (
      <>
        <Badge look={UNCERTAIN} /> There is no record of its settings at that time.
      </>
    );
  if (unknown.length === 0) return <Badge look={['Visible', 'good']} />;
  return (
    <>
      <Badge look={UNCERTAIN} /> Nothing on record hid it, but there is no record of whether{' '}
      {unknown.map((reason) => REASONS[reason][1]).join(', or whether ')}.
    </>
  );
}

/** Why a user does or does not see one campaign. */
export function Verdict({ subject, id }: { subject: Subject; id: string }): ReactNode {
  const { userId, ...query } = subject;
  const params = { path: { userId, id }, query };
  const explanation = useQuery({
    queryKey: ['lookup', subject, id],
    queryFn: ({ signal }) =>
      inTurn(() => bodyOf(api.GET('/v1/users/{userId}/campaigns/{id}/explanation', { params, signal }))),
  });
  return (
    <Loaded query={explanation} lines={1}>
      {(answer) => {
        if (subject.asOf !== undefined) return <PastVerdict {...answer} />;
        if (answer.visible) return 'Nothing hides it from this user now.';
        return answer.reasons.map((reason) => <p key={reason}>{REASONS[reason][0]}</p>);
      }}
    </Loaded>
  );
}
