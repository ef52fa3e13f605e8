import type { ReactNode } from 'react';
import type { Tone } from './states';

export type BadgeLook = readonly [label: string, tone: Tone];

export function Badge({ look: [label, tone] }: { look: BadgeLook }): ReactNode {
  return <span className={`badge ${tone}`}>{label}</span>;
}

/** Only a picture of figures that stand beside it as text. */
export function Bar({ share, warnsWhenFull = false }: { share: number; warnsWhenFull?: boolean }): ReactNode {
  return (
    <div className={warnsWhenFull && share >= 0.9 ? 'bar nearly-full' : 'bar'} aria-hidden="true">
      <div style={{ width: `${Math.min(1, share) * 100}%` }} />
    </div>
  );
}

/** Without a value, it shows only that something is going on. */
export function Progress({ label, value }: { label: string; value?: number }): ReactNode {
  return (
    <div className="progress">
      <p role="status">{label}</p>
      <progress aria-label={label} value={value || undefined} />
    </div>
  );
}
