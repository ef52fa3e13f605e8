import { type ReactNode, use, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { hasCode } from '../../api/api-error';
import type { Query } from '../../api/types';
import { CallerContext } from '../../session/caller';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { TextField } from '../../ui/form';
import { ActionButton, announce } from '../../ui/toasts';
import type { Attempt } from '../../ui/use-submission';
import { HAS_HAD_QUERY } from '../figures/use-deferral';
import type { Figures } from '../figures/use-figures';
import { cancelQuery, changeQuery, deleteQuery, rerunQuery, submitQuery } from '../queries';
import { endpointsFor, isUnderway } from '../report';
import { type Selection, describeSelection, linkTo, linkToQuery } from '../selection/selection';
import { inDashboardWords } from '../selection/selection-faults';
import { usualSelection } from '../selection/use-selection';
import { useValueLabels } from '../selection/value-labels';
import { queryTitle } from './query-status';

export function SelectionActions({
  selection,
  figures,
}: {
  selection: Selection;
  figures: Figures;
}): ReactNode {
  const navigate = useNavigate();
  const labelOf = useValueLabels();
  const hasOtherSteps = figures.panels.some(({ isRecomputed }) => isRecomputed);
  const { dataVersion, query } = figures;
  const save = async (name: string | null, { requestId }: Attempt): Promise<void> => {
    const body = { name, isFavorite: true, endpoints: endpointsFor(selection), ...dataVersion };
    const saving = query
      ? changeQuery(query.queryId, { name, isFavorite: true })
      : submitQuery(body, requestId);
    const { queryId } = await saving.catch((error: Error) => {
      throw hasCode(error, 'version_gone') ? inDashboardWords(error, selection) : error;
    });
    await navigate(hasOtherSteps ? linkToQuery(queryId, selection) : `/dashboard/${queryId}`);
  };
  return (
    <>
      {query && isUnderway(query) ? (
        <CancelButton query={query} />
      ) : (
        <ActionButton action={({ requestId }) => figures.refresh(requestId)}>Refresh</ActionButton>
      )}
      {query?.isFavorite ? (
        <Link to={`/dashboard/${query.queryId}`}>Saved as “{queryTitle(query, labelOf)}”</Link>
      ) : (
        <DialogButton
          label="Save query…"
          title="Save this query"
          disabled={query === undefined && !figures.panels.some(({ result }) => result)}
        >
          <p className="muted">
            It keeps the figures on screen. You can run it again for newer ones.
            {hasOtherSteps && ' From your history, it opens in the steps that it was first run with.'}
          </p>
          <NameForm
            initial={query?.name ?? describeSelection(selection, labelOf)}
            submit="Save"
            action={save}
          />
        </DialogButton>
      )}
    </>
  );
}

export function QueryActions({ query }: { query: Query }): ReactNode {
  const navigate = useNavigate();
  const isOwn = use(CallerContext).user === query.user;
  const rerun = async ({ requestId }: Attempt): Promise<void> =>
    navigate(`/dashboard/${(await rerunQuery(query.queryId, requestId)).queryId}`);
  return (
    <>
      {isOwn && isUnderway(query) ? (
        <CancelButton query={query} />
      ) : (
        <ActionButton action={rerun}>Run again</ActionButton>
      )}
      {isOwn && <OwnerActions query={query} />}
    </>
  );
}

function OwnerActions({ query }: { query: Query }): ReactNode {
  const navigate = useNavigate();
  const title = queryTitle(query, useValueLabels());
  const { queryId, isFavorite } = query;
  const toggleSaved = async (): Promise<void> => {
    await changeQuery(queryId, { isFavorite: !isFavorite });
    if (isFavorite) announce('The query is no longer saved. It stays under History for 90 days.');
  };
  const remove = async (): Promise<void> => {
    await deleteQuery(queryId);
    announce('The query was deleted.');
    await navigate(linkTo(usualSelection()), { replace: true, state: HAS_HAD_QUERY });
  };
  return (
    <>
      <ActionButton aria-pressed={isFavorite} action={toggleSaved}>
        <span aria-hidden="true">{isFavorite ? '★' : '☆'}</span>
        {isFavorite ? 'Saved' : 'Save'}
      </ActionButton>
      <DialogButton label="Share…" title="Share the query">
        <ShareForm query={query} />
      </DialogButton>
      <DialogButton label="Rename" title="Rename the query">
        <NameForm
          initial={query.name ?? ''}
          submit="Rename"
          action={(name) => changeQuery(queryId, { name })}
        />
      </DialogButton>
      <DialogButton label="Delete" title="Delete this query?">
        <DialogForm submit="Delete" look="danger" action={remove}>
          <p>
            “{title}” and its results will be gone for good, and its link will stop working
            {query.shared && ' for everyone it is shared with'}.
          </p>
        </DialogForm>
      </DialogButton>
    </>
  );
}

function CancelButton({ query }: { query: Query }): ReactNode {
  return <ActionButton action={() => cancelQuery(query.queryId)}>Cancel query</ActionButton>;
}

function ShareForm({ query: { queryId, shared } }: { query: Query }): ReactNode {
  const apply = async (): Promise<void> => {
    await changeQuery(queryId, { shared: !shared });
    announce(shared ? 'The query is no longer shared.' : 'The query is shared.');
  };
  return (
    <DialogForm submit={shared ? 'Stop sharing' : 'Share'} action={apply}>
      <p>
        Everyone who can see the dashboard {shared ? 'finds' : 'will find'} it under Shared, and can read it,
        download it and run it again. Only you can change or delete it.
      </p>
      <TextField
        label="Its link"
        readOnly
        value={location.href}
        onChange={() => undefined}
        onFocus={(event) => event.target.select()}
      />
    </DialogForm>
  );
}

interface NameFormProps {
  readonly initial: string;
  readonly submit: string;
  readonly action: (name: string | null, attempt: Attempt) => Promise<unknown>;
}

const MAX_NAME_LENGTH = 200;

function NameForm({ initial, submit, action }: NameFormProps): ReactNode {
  const [name, setName] = useState(initial.slice(0, MAX_NAME_LENGTH));
  return (
    <DialogForm submit={submit} action={(attempt) => action(name.trim() || null, attempt)}>
      <TextField
        label="Name"
        path="name"
        maxLength={MAX_NAME_LENGTH}
        value={name}
        onChange={setName}
        onFocus={(event) => event.target.select()}
      />
    </DialogForm>
  );
}
