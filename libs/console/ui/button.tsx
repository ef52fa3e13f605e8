import type { ComponentProps, ReactNode } from 'react';

interface ButtonProps extends ComponentProps<'button'> {
  readonly look?: 'plain' | 'primary' | 'danger' | 'quiet';
  readonly busy?: boolean;
}

/**
 * While busy or disabled it ignores clicks but keeps the focus, which a natively disabled button would drop.
 * One that can be busy also ignores the second half of a double click, by when quick work may be over.
 */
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
      onClick={(event) => {
        if (inactive || (busy !== undefined && event.detail > 1)) event.preventDefault();
        else onClick?.(event);
      }}
      {...rest}
    />
  );
}
