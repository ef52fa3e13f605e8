import { type ReactNode, useState } from 'react';
import { useCampaigns } from '../campaigns/campaign-data';
import { CampaignLink, describeDays } from '../campaigns/campaign-facts';
import { Button } from '../ui/button';
import { Checkbox, Form, TextField } from '../ui/form';
import { Empty, Loaded, ShowMore } from '../ui/states';
import { Table } from '../ui/table';
import type { Subject } from './subject';
import { Verdict } from './verdict';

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
  const list = useCampaigns({ q: search.trim() || undefined, state: isArchive ? 'archived' : undefined });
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
      <Loaded query={list}>
        {(campaigns) => {
          const rows = campaigns.filter(({ id }) => !except?.has(id));
          if (rows.length === 0)
            return (
              <Empty
                title={
                  list.hasNextPage
                    ? `None among the first ${campaigns.length} campaigns`
                    : 'No campaign found'
                }
              />
            );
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
                      <small>{describeDays(campaign)}</small>
                    </>
                  ),
                },
                { title: verdict, cell: ({ id }) => <Verdict subject={subject} id={id} /> },
              ]}
            />
          );
        }}
      </Loaded>
      <ShowMore list={list} />
    </>
  );
}

/** For a key that may ask about a campaign but not list them. */
export function OneCampaign({ subject }: { subject: Subject }): ReactNode {
  const [typed, setTyped] = useState('');
  const [id, setId] = useState('');
  return (
    <>
      <p className="muted">Your key cannot list campaigns, but you can ask about one.</p>
      <Form className="toolbar" onSubmit={() => setId(typed.trim())}>
        <TextField label="Campaign ID" required value={typed} onChange={setTyped} />
        <Button type="submit">Explain</Button>
      </Form>
      <div role="status">{id && <Verdict subject={subject} id={id} />}</div>
    </>
  );
}
