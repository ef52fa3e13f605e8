import {
  type ComponentProps,
  type PropsWithChildren,
  type ReactNode,
  createContext,
  use,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { useLocation } from 'react-router';
import { Button } from './button';
import type { FieldNames } from './failure-words';
import { Form, RefusalContext } from './form';
import { Failure } from './states';
import { type Attempt, TaskContext, useSubmission } from './use-submission';

interface DialogContent extends PropsWithChildren {
  readonly title: string;
}

const OpenContext = createContext<(content: DialogContent) => void>(() => undefined);
const CloseContext = createContext<() => void>(() => undefined);

export function useCloseDialog(): () => void {
  return use(CloseContext);
}

/** Shows the open dialog apart from the page, so that a refresh behind it can neither change nor remove it. */
export function DialogHost({ children }: PropsWithChildren): ReactNode {
  const [content, setContent] = useState<DialogContent>();
  const { pathname } = useLocation();
  useEffect(() => {
    if (document.querySelector('dialog [data-unsaved]') === null) setContent(undefined);
  }, [pathname]);
  // A slow save must not close a dialog that was opened after its own.
  const close = (): void => setContent((open) => (open === content ? undefined : open));
  return (
    <OpenContext value={setContent}>
      {children}
      {content && <Modal {...content} onClose={close} />}
    </OpenContext>
  );
}

type DialogButtonProps = Omit<ComponentProps<typeof Button>, 'title'> &
  DialogContent & { readonly label: ReactNode };

/** A button that opens its children in a modal dialog. They keep the props that they had at the click. */
export function DialogButton({ label, title, children, ...button }: DialogButtonProps): ReactNode {
  const open = use(OpenContext);
  return (
    <Button aria-haspopup="dialog" onClick={() => open({ title, children })} {...button}>
      {label}
    </Button>
  );
}

function Modal({ title, onClose, children }: DialogContent & { onClose: () => void }): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing it before it leaves the page is what returns the focus to its button.
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      aria-labelledby={titleId}
      onCancel={(event) => {
        // Escape cannot take back what has been sent. Browsers let a second one through.
        if (event.currentTarget.querySelector('[type="submit"][aria-busy="true"]')) event.preventDefault();
      }}
      onClose={(event) => {
        if (!event.currentTarget.open) onClose();
      }}
    >
      <h2 id={titleId}>{title}</h2>
      <TaskContext value={title}>
        <CloseContext value={onClose}>{children}</CloseContext>
      </TaskContext>
    </dialog>
  );
}

/** A dialog's buttons and its failure, which stay in view however long it is. */
export function DialogFoot({
  children,
  ...failure
}: PropsWithChildren<ComponentProps<typeof Failure>>): ReactNode {
  return (
    <div className="dialog-foot stack">
      <Failure {...failure} />
      <footer className="actions">{children}</footer>
    </div>
  );
}

interface DialogFormProps extends PropsWithChildren {
  readonly submit: string;
  readonly look?: 'primary' | 'danger';
  /** The dialog closes once this has succeeded, and shows why if it has not. Without it, nothing can be sent yet. */
  readonly action: ((attempt: Attempt) => unknown) | undefined;
  readonly fieldNames?: FieldNames;
  /** Escape and the browser's Back then leave it open, and only Cancel discards the work. */
  readonly hasUnsavedWork?: boolean;
}

export function DialogForm({
  submit,
  look = 'primary',
  action,
  fieldNames,
  hasUnsavedWork = false,
  children,
}: DialogFormProps): ReactNode {
  const close = useCloseDialog();
  const { error, isPending, ...submission } = useSubmission(async (_: void, attempt) => {
    await action?.(attempt);
    close();
  });
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (error !== null)
      form.current?.querySelector<HTMLElement>('[aria-invalid="true"], [type="submit"]')?.focus();
  }, [error]);
  useEffect(() => {
    // On the key itself, since browsers let a second `cancel` through.
    const keepOpen = (event: KeyboardEvent): void => {
      if (event.key !== 'Escape') return;
      event.preventDefault();
      form.current?.querySelector<HTMLElement>('footer button')?.focus();
    };
    if (hasUnsavedWork) addEventListener('keydown', keepOpen);
    return () => removeEventListener('keydown', keepOpen);
  }, [hasUnsavedWork]);
  return (
    <Form
      ref={form}
      className="stack"
      data-unsaved={(hasUnsavedWork && !isPending) || undefined}
      onSubmit={() => submission.submit()}
    >
      {/* What is typed during a save would not be in it. */}
      <fieldset className="stack" disabled={isPending}>
        <RefusalContext value={{ error, fieldNames }}>{children}</RefusalContext>
      </fieldset>
      <DialogFoot error={error} fieldNames={fieldNames}>
        <Button onClick={close} disabled={isPending}>
          Cancel
        </Button>
        <Button type="submit" look={look} busy={isPending} disabled={action === undefined}>
          {submit}
        </Button>
      </DialogFoot>
    </Form>
  );
}
