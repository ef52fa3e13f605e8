import type { ComponentProps, ReactNode } from 'react';

interface ButtonProps extends ComponentProps<'button'> {
  readonly look?: 'plain' | 'primary' | 'danger' | 'quiet';
  readonly busy?: boolean;
}

/** While busy or disabled it ignores clicks but keeps the focus, which a natively disabled button would drop. */
export function Button({
  look = 'plain',
  busy,
  disabled,
  className = '',
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  const inactive = busy || disabled;
  return (
    <button
      type="button"
      className={`button ${look} ${className}`}
      aria-disabled={inactive}
      aria-busy={busy}
      onClick={inactive ? (event) => event.preventDefault() : onClick}
      {...rest}
    />
  );
}
