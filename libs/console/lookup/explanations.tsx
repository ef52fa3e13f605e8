import { type ReactNode, useEffect, useState } from 'react';
import { refresh } from '../api/cache';
import { useCampaigns } from '../campaigns/campaign-data';
import { CampaignLink, describeSchedule } from '../campaigns/campaign-facts';
import { Button } from '../ui/button';
import { Checkbox, Form, TextField } from '../ui/form';
import { Empty, Loaded, Loading } from '../ui/states';
import { Table } from '../ui/table';
import type { Subject } from './subject';
import { Verdict } from './verdict';

/** Each row asks for its own explanation. */
const PAGE_ROWS = 25;

interface ExplainedProps {
  readonly subject: Subject;
  /** The table's name, and the title of the column of verdicts. */
  readonly labels: readonly [table: string, verdict: string];
  readonly except?: ReadonlySet<string>;
}

/** The campaigns, each with why the user does or does not see it. */
export function ExplainedCampaigns({ subject, labels: [label, verdict], except }: ExplainedProps): ReactNode {
  const [isArchive, setArchive] = useState(false);
  const [search, setSearch] = useState('');
  const list = useCampaigns(
    { q: search.trim() || undefined, state: isArchive ? 'archived' : undefined },
    'lookup',
  );
  const others = list.data?.filter(({ id }) => !except?.has(id));
  const [wanted, setWanted] = useState(PAGE_ROWS);
  // Whole pages of the list may be in the feed, and so give no row.
  const isShort = list.hasNextPage && others !== undefined && others.length <= wanted;
  const { isFetching, isError, fetchNextPage } = list;
  useEffect(() => {
    if (isShort && !isFetching && !isError) void fetchNextPage();
  }, [isShort, isFetching, isError, fetchNextPage, list.data]);
  return (
    <>
      <TextField
        label="Find a campaign"
        type="search"
        placeholder="Name or ID"
        maxLength={200}
        value={search}
        onChange={setSearch}
      />
      {subject.asOf !== undefined && (
        <Checkbox label="Look among archived campaigns" value={isArchive} onChange={setArchive} />
      )}
      <Loaded query={{ ...list, data: others?.slice(0, wanted) }}>
        {(rows) => {
          if (rows.length === 0) return isShort ? <Loading /> : <Empty title="No campaign found" />;
          return (
            <Table
              label={label}
              rows={rows}
              rowKey={({ id }) => id}
              columns={[
                {
                  title: 'Campaign',
                  cell: (campaign) => (
                    <>
                      <CampaignLink campaign={campaign} />
                      {/* Its dates may have been others in the past. */}
                      {subject.asOf === undefined && <small>{describeSchedule(campaign)}</small>}
                    </>
                  ),
                },
                { title: verdict, cell: ({ id }) => <Verdict subject={subject} id={id} /> },
              ]}
            />
          );
        }}
      </Loaded>
      {others !== undefined && others.length > wanted && (
        <Button look="quiet" onClick={() => setWanted(wanted + PAGE_ROWS)}>
          Show more
        </Button>
      )}
    </>
  );
}

/** For a key that may ask about a campaign but not list them. */
export function OneCampaign({ subject }: { subject: Subject }): ReactNode {
  const [typed, setTyped] = useState('');
  const [id, setId] = useState('');
  const explain = (): void => {
    setId(typed.trim());
    void refresh('lookup');
  };
  return (
    <>
      <p className="muted">Your key cannot list campaigns, but you can ask about one.</p>
      <Form className="toolbar" onSubmit={explain}>
        <TextField label="Campaign ID" required value={typed} onChange={setTyped} />
        <Button type="submit">Explain</Button>
      </Form>
      <div role="status">{id && <Verdict subject={subject} id={id} />}</div>
    </>
  );
}
