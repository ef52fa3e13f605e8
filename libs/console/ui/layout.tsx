import { type PropsWithChildren, type ReactNode, useId } from 'react';

interface Titled extends PropsWithChildren {
  readonly title: string;
  readonly actions?: ReactNode;
}

export function PageHeader({ title, actions, children }: Titled): ReactNode {
  return (
    <header className="page-header">
      <title>{`${title} · Endcap`}</title>
      <div>
        <h1>{title}</h1>
        <div className="subtitle">{children}</div>
      </div>
      <div className="actions">{actions}</div>
    </header>
  );
}

export function Card({
  title,
  actions,
  className = '',
  children,
}: Titled & { className?: string }): ReactNode {
  const id = useId();
  return (
    <section className={`card stack ${className}`} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        <div className="actions">{actions}</div>
      </header>
      {children}
    </section>
  );
}

/** Labelled values: large `figures`, or `facts` one to a line. */
export function Values({
  look,
  values,
}: {
  look: 'figures' | 'facts';
  values: Record<string, ReactNode>;
}): ReactNode {
  return (
    <dl className={look}>
      {Object.entries(values).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
