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
import { Button } from './button';
import { Form, RefusalContext } from './form';
import { Failure } from './states';
import { useSubmission } from './use-submission';

const CloseContext = createContext<() => void>(() => undefined);

export function useCloseDialog(): () => void {
  return use(CloseContext);
}

type DialogButtonProps = Omit<ComponentProps<typeof Button>, 'title'> & {
  readonly label: ReactNode;
  readonly title: string;
};

/** A button that opens its children in a modal dialog. They are mounted afresh each time. */
export function DialogButton({ label, title, children, ...button }: DialogButtonProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" onClick={() => setOpen(true)} {...button}>
        {label}
      </Button>
      {isOpen && (
        <Modal title={title} onClose={() => setOpen(false)}>
          {children}
        </Modal>
      )}
    </>
  );
}

function Modal({
  title,
  onClose,
  children,
}: PropsWithChildren<{ title: string; onClose: () => void }>): ReactNode {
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
      onClose={(event) => {
        if (!event.currentTarget.open) onClose();
      }}
    >
      <h2 id={titleId}>{title}</h2>
      <CloseContext value={onClose}>{children}</CloseContext>
    </dialog>
  );
}

interface DialogFormProps extends PropsWithChildren {
  readonly submit: string;
  readonly look?: 'primary' | 'danger';
  /** The dialog closes once this has succeeded, and shows why if it has not. */
  readonly action: () => unknown;
  /** What the form calls the API's fields. */
  readonly fieldNames?: Record<string, string>;
}

export function DialogForm({
  submit,
  look = 'primary',
  action,
  fieldNames,
  children,
}: DialogFormProps): ReactNode {
  const close = useCloseDialog();
  const submission = useSubmission(async () => {
    await action();
    close();
  });
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (submission.error !== null) form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [submission.error]);
  return (
    <Form ref={form} className="stack" onSubmit={() => submission.submit()}>
      <RefusalContext value={submission.error}>{children}</RefusalContext>
      <Failure error={submission.error} fieldNames={fieldNames} />
      <footer className="actions">
        <Button onClick={close} disabled={submission.isPending}>
          Cancel
        </Button>
        <Button type="submit" look={look} busy={submission.isPending}>
          {submit}
        </Button>
      </footer>
    </Form>
  );
}
