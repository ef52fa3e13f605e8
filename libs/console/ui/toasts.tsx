import { type ComponentProps, type ReactNode, useEffect, useState } from 'react';
import { type Announcement, announceFailure, onAnnouncement } from './announcements';
import { Button } from './button';
import { type Attempt, useSubmission } from './use-submission';

export { announce } from './announcements';

const SHOWN_MS = 5000;

/** The latest success for a moment, and each failure until it is dismissed. */
export function Toasts(): ReactNode {
  const [toasts, setToasts] = useState<Announcement[]>([]);
  const dismiss = (toast: Announcement): void => setToasts((all) => all.filter((other) => other !== toast));
  useEffect(() => {
    onAnnouncement((toast) => {
      setToasts((all) => [...all.filter(({ isFailure, text }) => isFailure && text !== toast.text), toast]);
      if (!toast.isFailure) setTimeout(() => dismiss(toast), SHOWN_MS);
    });
    return () => onAnnouncement(undefined);
  }, []);
  return (
    <div className="toasts" role="status">
      {toasts.map((toast) => (
        <div key={toast.text} className={`note ${toast.isFailure ? 'bad' : 'good'}`}>
          <p>{toast.text}</p>
          <Button look="quiet" onClick={() => dismiss(toast)}>
            Dismiss
          </Button>
        </div>
      ))}
    </div>
  );
}

type ActionButtonProps = ComponentProps<typeof Button> & {
  readonly action: (attempt: Attempt) => Promise<unknown>;
};

/** A button that is busy while its action runs, and announces a failure. */
export function ActionButton({ action, ...button }: ActionButtonProps): ReactNode {
  const { submit, isPending, error } = useSubmission((_: void, attempt) => action(attempt));
  useEffect(() => {
    if (error !== null) announceFailure(error);
  }, [error]);
  return <Button busy={isPending} onClick={() => submit()} {...button} />;
}
