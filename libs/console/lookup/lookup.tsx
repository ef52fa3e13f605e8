import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { api, bodyOf } from '../api/client';
import { CampaignLink, describeSchedule } from '../campaigns/campaign-facts';
import { useAllowed } from '../session/caller';
import { READERS_ZONE, formatCountOf, formatMoment } from '../ui/format';
import { Card, PageHeader } from '../ui/layout';
import { Empty, Loaded, Note } from '../ui/states';
import { Table } from '../ui/table';
import { ExplainedCampaigns, OneCampaign } from './explanations';
import { PrivacyCard } from './privacy-card';
import type { Subject } from './subject';
import { SubjectForm } from './subject-form';
import { ActivityCard, CouponsCard } from './user-records';

export function Lookup(): ReactNode {
  const [mayRead, mayServe, mayErase] = [useAllowed('read'), useAllowed('serve'), useAllowed('privacy')];
  const seesFeeds = mayRead || mayServe;
  const [search] = useSearchParams();
  const timeIn = (name: string): string | undefined => (mayRead && search.get(name)) || undefined;
  const [userId, asOf] = [search.get('user') ?? '', timeIn('asOf')];
  const subject = {
    userId,
    asOf,
    at: asOf ? undefined : timeIn('at'),
    placement: search.get('placement') || undefined,
  };
  return (
    <div className="stack">
      <PageHeader title="User look-up">
        {seesFeeds
          ? `What a user sees or saw in the app, and why not the rest. Times are in ${READERS_ZONE}.`
          : 'Export or erase what is held on a user.'}
      </PageHeader>
      <SubjectForm subject={subject} seesFeeds={seesFeeds} />
      {userId === '' && (
        <Empty title="Enter a user ID">
          IDs are exact: 00123 and 123 are different users, and so are Ab and ab.
        </Empty>
      )}
      {userId !== '' && seesFeeds && (
        <>
          {asOf ? <Past subject={subject} asOf={asOf} /> : <Feed {...subject} />}
          <div className="pair">
            <CouponsCard userId={userId} />
            <ActivityCard userId={userId} />
          </div>
        </>
      )}
      {userId !== '' && mayErase && <PrivacyCard key={userId} userId={userId} />}
    </div>
  );
}

function Past({ subject, asOf }: { subject: Subject; asOf: string }): ReactNode {
  return (
    <Card title="In the past">
      <p className="muted">
        What {subject.userId} could see on {formatMoment(asOf)}, by the settings, lists, budgets and stock of
        that moment.
      </p>
      <ExplainedCampaigns subject={subject} labels={['In the past', 'At that time']} />
    </Card>
  );
}

function Feed(subject: Subject): ReactNode {
  const { userId, at, placement } = subject;
  const mayRead = useAllowed('read');
  const feed = useQuery({
    queryKey: ['lookup', subject],
    queryFn: () =>
      bodyOf(
        api.GET('/v1/users/{userId}/campaigns', { params: { path: { userId }, query: { at, placement } } }),
      ),
  });
  return (
    <Loaded query={feed} lines={6}>
      {({ items, degraded }) => (
        <>
          {degraded && (
            <Note tone="warning">
              The lists cannot be read just now, so campaigns with a list, an excluded segment or a frequency
              cap are missing here, as they are in the app. With an opt-out segment, all are.
            </Note>
          )}
          {at && (
            <Note tone="info">
              Schedules and hours are judged at {formatMoment(at)}. The lists are today’s.
            </Note>
          )}
          <div className="pair">
            <Card title="In the feed">
              <p className="muted" role="status">
                {userId} sees {formatCountOf(items.length, 'campaign')}
                {items.length > 1 && ', in this order'}.
              </p>
              {items.length > 0 && (
                <Table
                  label="In the feed"
                  rows={items}
                  columns={[
                    {
                      title: 'Campaign',
                      cell: (card) => (
                        <>
                          <CampaignLink campaign={card} />
                          <small>{describeSchedule(card)}</small>
                        </>
                      ),
                    },
                    { title: 'Priority', numeric: true, cell: ({ priority }) => priority },
                  ]}
                />
              )}
            </Card>
            <Card title="Not shown">
              {mayRead ? (
                <ExplainedCampaigns
                  subject={subject}
                  labels={['Not shown', 'Why not']}
                  except={new Set(items.map(({ id }) => id))}
                />
              ) : (
                <OneCampaign subject={subject} />
              )}
            </Card>
          </div>
        </>
      )}
    </Loaded>
  );
}
