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
