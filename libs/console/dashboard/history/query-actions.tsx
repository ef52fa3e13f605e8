import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import type { Query } from '../../api/types';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { TextField } from '../../ui/form';
import { ActionButton, announce } from '../../ui/toasts';
import { cancelQuery, changeQuery, deleteQuery, rerunQuery, submitQuery } from '../queries';
import { endpointsFor, isUnderway } from '../report';
import { type Selection, describeSelection } from '../selection/selection';
import { queryTitle } from './query-status';

export function QueryActions({ query }: { query: Query }): ReactNode {
  const navigate = useNavigate();
  const { queryId, isFavorite } = query;
  const rerun = async (): Promise<void> => navigate(`/dashboard/${(await rerunQuery(queryId)).queryId}`);
  const remove = async (): Promise<void> => {
    await deleteQuery(queryId);
    announce('The query was deleted.');
    await navigate('/dashboard', { replace: true });
  };
  return (
    <>
      <ActionButton
        aria-pressed={isFavorite}
        action={() => changeQuery(queryId, { isFavorite: !isFavorite })}
      >
        <span aria-hidden="true">{isFavorite ? '★' : '☆'}</span>
        {isFavorite ? 'Saved' : 'Save'}
      </ActionButton>
      <DialogButton label="Rename" title="Rename the query">
        <NameForm
          initial={query.name ?? ''}
          submit="Rename"
          action={(name) => changeQuery(queryId, { name })}
        />
      </DialogButton>
      {isUnderway(query) ? (
        <ActionButton key="cancel" action={() => cancelQuery(queryId)}>
          Cancel query
        </ActionButton>
      ) : (
        <ActionButton key="rerun" action={rerun}>
          Run again
        </ActionButton>
      )}
      <DialogButton label="Delete" title="Delete this query?">
        <DialogForm submit="Delete" look="danger" action={remove}>
          <p>“{queryTitle(query)}” and its results will be gone for good, and its link will stop working.</p>
        </DialogForm>
      </DialogButton>
    </>
  );
}

export function SaveSelection({ selection }: { selection: Selection }): ReactNode {
  const navigate = useNavigate();
  const save = async (name: string | null): Promise<void> => {
    const { queryId } = await submitQuery({ name, endpoints: endpointsFor(selection) });
    await changeQuery(queryId, { isFavorite: true });
    await navigate(`/dashboard/${queryId}`);
  };
  return (
    <DialogButton label="Save query…" title="Save this query">
      <p className="muted">It keeps the figures as they are now. You can run it again for newer ones.</p>
      <NameForm initial={describeSelection(selection)} submit="Save" action={save} />
    </DialogButton>
  );
}

interface NameFormProps {
  readonly initial: string;
  readonly submit: string;
  readonly action: (name: string | null) => Promise<unknown>;
}

function NameForm({ initial, submit, action }: NameFormProps): ReactNode {
  const [name, setName] = useState(initial);
  return (
    <DialogForm submit={submit} action={() => action(name.trim() || null)}>
      <TextField
        label="Name"
        maxLength={200}
        value={name}
        onChange={setName}
        onFocus={(event) => event.target.select()}
      />
    </DialogForm>
  );
}
