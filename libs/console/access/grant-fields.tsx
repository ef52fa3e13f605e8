import type { ReactNode } from 'react';
import { AdvertiserField } from '../advertisers/advertiser-directory';
import type { Scope } from '../api/types';
import { CheckboxGroup } from '../ui/form';

interface GrantDraft {
  readonly advertiserId: string;
  readonly scopes: Scope[];
}

const SCOPES: Record<Scope, string> = {
  read: 'see campaigns, segments and users',
  manage: 'see and change campaigns and segments',
  report: 'use the dashboard and the statement',
  privacy: 'export and erase a user’s data',
  serve: 'feeds, spend, coupons and events, for the app',
  metrics: 'read the metrics, for monitoring',
  admin: 'everything, and issue keys',
};
const ADVERTISER_SCOPES: Partial<typeof SCOPES> = {
  read: 'see its campaigns and its balance',
  manage: 'see, make and change its campaigns',
  report: 'use its dashboard and its statement',
};

/** The draft as the API takes it. A scope that was ticked before an advertiser was chosen is no longer on the form. */
export function grantOf({ advertiserId, scopes }: GrantDraft): { advertiserId?: string; scopes: Scope[] } {
  return advertiserId === ''
    ? { scopes }
    : { advertiserId, scopes: scopes.filter((scope) => scope in ADVERTISER_SCOPES) };
}

/** What a key or a member may do, and for whom. */
export function GrantFields({
  value: draft,
  onChange,
}: {
  value: GrantDraft;
  onChange: (draft: GrantDraft) => void;
}): ReactNode {
  const offered = Object.entries(draft.advertiserId === '' ? SCOPES : ADVERTISER_SCOPES);
  return (
    <>
      <AdvertiserField
        label="Works for"
        none="The shop"
        hint="Whoever works for an advertiser sees only its own things."
        value={draft.advertiserId}
        onChange={(advertiserId) => onChange({ ...draft, advertiserId })}
      />
      <CheckboxGroup
        label="Scopes"
        path="scopes"
        required
        look="column"
        options={offered.map(([scope, use]): [Scope, string] => [scope as Scope, `${scope}: ${use}`])}
        value={grantOf(draft).scopes}
        onChange={(scopes) => onChange({ ...draft, scopes })}
      />
    </>
  );
}
