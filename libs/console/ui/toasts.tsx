import { useMutation } from '@tanstack/react-query';
import { type ComponentProps, type ReactNode, useEffect, useState } from 'react';
import { Button } from './button';

interface Toast {
  readonly text: string;
  readonly isFailure: boolean;
}

const SHOWN_MS = 5000;
let show: ((toast: Toast) => void) | undefined;

export function announce(text: string, { isFailure = false } = {}): void {
  show?.({ text, isFailure });
}

/** The latest announcement. A failure stays until it is dismissed. */
export function Toasts(): ReactNode {
  const [toast, setToast] = useState<Toast>();
  useEffect(() => {
    show = setToast;
    const timer = toast?.isFailure === false ? setTimeout(() => setToast(undefined), SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div className="toasts" role="status">
      {toast && (
        <div className={`note ${toast.isFailure ? 'bad' : 'good'}`}>
          <p>{toast.text}</p>
          <Button look="quiet" onClick={() => setToast(undefined)}>
            Dismiss
          </Button>
        </div>
      )}
    </div>
  );
}

type ActionButtonProps = ComponentProps<typeof Button> & { readonly action: () => Promise<unknown> };

/** A button that is busy while its action runs, and announces a failure. */
export function ActionButton({ action, ...button }: ActionButtonProps): ReactNode {
  const run = useMutation({
    mutationFn: action,
    onError: ({ message }) => announce(message, { isFailure: true }),
  });
  return <Button busy={run.isPending} onClick={() => run.mutate()} {...button} />;
}
