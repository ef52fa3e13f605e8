import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link, useSearchParams } from 'react-router';
import { AdvertiserName } from '../advertisers/advertiser-directory';
import { refresh } from '../api/cache';
import { api } from '../api/client';
import type { Campaign, Schemas } from '../api/types';
import { type Versioned, versionedBodyOf } from '../api/versions';
import { atCampaign, readCampaign, refreshCampaigns, useCampaigns } from '../campaigns/campaign-data';
import { describeSchedule } from '../campaigns/campaign-facts';
import { Content } from '../campaigns/content/ad-preview';
import { fieldChanges } from '../changes/change-words';
import { FieldChanges } from '../changes/changes-card';
import { useAllowed } from '../session/caller';
import { DialogButton, DialogForm } from '../ui/dialog';
import { SelectField, TextField } from '../ui/form';
import { Card, PageHeader } from '../ui/layout';
import { Empty, Loaded, Note, ShowMore } from '../ui/states';
import { announce } from '../ui/toasts';
import type { Attempt } from '../ui/use-submission';

const QUEUES = { pending: 'Waiting for review', rejected: 'Rejected' };
/** Of a new campaign, what the card does not say elsewhere and bears on the decision. */
const FIELDS_OF_NEW = [
  'placements',
  'hours',
  'frequencyCap',
  'price',
  'priority',
  'stock',
  'segments',
  'targeted',
];

export function PendingReviewsNote(): ReactNode {
  return (
    Boolean(useCampaigns({ review: 'pending', limit: 1 }).data?.length) && (
      <Note tone="info">
        Advertisers are waiting for their campaigns to be approved.
        <Link to="/reviews">Review them</Link>
      </Note>
    )
  );
}

export function ReviewQueue(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const review = search.get('review') === 'rejected' ? 'rejected' : 'pending';
  const list = useCampaigns({ review, limit: 10 });
  return (
    <div className="stack">
      <PageHeader
        title="Reviews"
        actions={
          <SelectField
            label="Show"
            options={QUEUES}
            value={review}
            onChange={(next) => setSearch({ review: next })}
          />
        }
      >
        What advertisers have made or changed. No shopper sees it until it is approved.
      </PageHeader>
      <Loaded query={list}>
        {(campaigns) =>
          campaigns.length === 0 ? (
            <div className="card">
              <Empty title={review === 'pending' ? 'Nothing is waiting for review' : 'Nothing is rejected'} />
            </div>
          ) : (
            campaigns.map((campaign) => <ReviewCard key={campaign.id} campaign={campaign} />)
          )
        }
      </Loaded>
      <ShowMore list={list} />
    </div>
  );
}

function ReviewCard({ campaign }: { campaign: Campaign }): ReactNode {
  const { id, name, advertiserId, review, reviewReason } = campaign;
  // It is not read again by itself, so that nobody approves an edit that came in just before their click.
  const query = useQuery({
    queryKey: ['reviews', id],
    queryFn: () => versionedBodyOf(api.GET('/v1/campaigns/{id}/review', { params: atCampaign(id) })),
    staleTime: Infinity,
    gcTime: 0,
  });
  const etag = query.data?.etag;
  return (
    <Card
      title={name}
      className="review"
      actions={
        <>
          <Link to={`/campaigns/${id}`}>Open</Link>
          {useAllowed('manage') && etag !== undefined && (
            <>
              {review === 'pending' && (
                <DialogButton label="Reject" title={`Reject “${name}”?`}>
                  <DecisionForm campaign={{ ...campaign, etag }} decision="rejected" />
                </DialogButton>
              )}
              <DialogButton label="Approve" title={`Approve “${name}”?`} look="primary">
                <DecisionForm campaign={{ ...campaign, etag }} decision="approved" />
              </DialogButton>
            </>
          )}
        </>
      }
    >
      <p className="muted">
        <AdvertiserName id={advertiserId} /> · <code>{id}</code> ·{' '}
        {describeSchedule(campaign, campaign.timeZone)}
      </p>
      {reviewReason !== null && <Note tone="warning">Rejected: {reviewReason}</Note>}
      <Loaded query={query}>{(changes) => <Differences {...changes} />}</Loaded>
    </Card>
  );
}

function Differences({ before, after }: Schemas['UnreviewedChanges']): ReactNode {
  const isNew = before === null;
  const fields = fieldChanges({ before, after }).filter(({ name }) =>
    isNew ? FIELDS_OF_NEW.includes(name) : name !== 'content',
  );
  const contentIn = (side: typeof after): ReactNode => (
    <Content content={(side?.content ?? null) as Campaign['content']} />
  );
  return (
    <>
      {after?.content !== undefined && (
        <div className="pair">
          {!isNew && (
            <div className="stack">
              <h3>Last approved</h3>
              {contentIn(before)}
            </div>
          )}
          <div className="stack">
            <h3>{isNew ? 'New campaign' : 'Now'}</h3>
            {contentIn(after)}
          </div>
        </div>
      )}
      <FieldChanges changes={fields} />
      {after?.content === undefined && fields.length === 0 && (
        <p>Nothing differs from what was last approved.</p>
      )}
    </>
  );
}

function DecisionForm({
  campaign,
  decision,
}: {
  campaign: Versioned<Campaign>;
  decision: 'approved' | 'rejected';
}): ReactNode {
  const { id, name, etag, price, published } = campaign;
  const [reason, setReason] = useState('');
  const decide = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const params = { ...atCampaign(id), header: { 'If-Match': etag } };
    const body = { decision, reason: reason.trim() || undefined };
    try {
      const isDone = mayHaveLanded && (await readCampaign(id)).review === decision;
      if (!isDone) await api.POST('/v1/campaigns/{id}/review', { params, body });
    } finally {
      await Promise.all([refreshCampaigns(), refresh('reviews', id)]);
    }
    announce(`“${name}” is ${decision}.`);
  };
  if (decision === 'rejected')
    return (
      <DialogForm submit="Reject" look="danger" action={decide}>
        <TextField
          label="Reason"
          path="reason"
          maxLength={500}
          hint="The advertiser will see it."
          value={reason}
          onChange={setReason}
        />
      </DialogForm>
    );
  return (
    <DialogForm submit="Approve" action={decide}>
      <p>
        {published
          ? 'It is published, so shoppers see it at once, within its dates.'
          : 'Shoppers see it once its advertiser publishes it.'}
      </p>
      {price === null && (
        <Note tone="warning">
          It has no price, so its impressions and clicks are free. Open it and edit it to set one.
        </Note>
      )}
    </DialogForm>
  );
}
