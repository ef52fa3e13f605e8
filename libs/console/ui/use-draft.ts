import { type Dispatch, type SetStateAction, useState } from 'react';

export type Bind<Draft> = <Name extends keyof Draft>(
  name: Name,
) => { value: Draft[Name]; onChange: (value: Draft[Name]) => void };

/** A form's values, a function that gives the props which tie a field to one of them, and one that sets them all. */
export function useDraft<Draft extends object>(
  initial: Draft,
): [Draft, Bind<Draft>, Dispatch<SetStateAction<Draft>>] {
  const [draft, setDraft] = useState(initial);
  return [
    draft,
    (name) => ({
      value: draft[name],
      onChange: (value) => setDraft((current) => ({ ...current, [name]: value })),
    }),
    setDraft,
  ];
}

/** A draft that began as `opened`, on top of newer values: each field that the person has not touched takes its new one. */
export function rebase<Draft extends object>(draft: Draft, opened: Draft, current: Draft): Draft {
  const edited = Object.entries(draft).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(opened[name as keyof Draft]),
  );
  return { ...current, ...Object.fromEntries(edited) };
}
