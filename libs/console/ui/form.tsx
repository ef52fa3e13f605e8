import { type ComponentProps, type ReactNode, useId } from 'react';

type FormProps = Omit<ComponentProps<'form'>, 'onSubmit'> & { readonly onSubmit: () => void };

export function Form({ onSubmit, ...rest }: FormProps): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      {...rest}
    />
  );
}

interface Labelled {
  readonly label: string;
  readonly hint?: string;
}

interface Editable<Value> extends Labelled {
  readonly value: Value;
  readonly onChange: (value: Value) => void;
}

type FieldProps = Labelled & {
  readonly children: (control: { id: string; 'aria-describedby'?: string }) => ReactNode;
};

export function Field({ label, hint, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type TextFieldProps = Editable<string> & Omit<ComponentProps<'input'>, 'value' | 'onChange'>;

export function TextField({ label, hint, onChange, ...input }: TextFieldProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <input
          autoComplete="off"
          {...control}
          {...input}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

type SelectFieldProps<Value extends string> = Editable<Value> & { readonly options: Record<Value, string> };

export function SelectField<Value extends string>({
  label,
  hint,
  value,
  onChange,
  options,
}: SelectFieldProps<Value>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value as Value)}>
          {Object.entries<string>(options).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({ label, hint, value, onChange }: Editable<boolean>): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function TimeZoneField(props: Omit<Editable<string>, 'label'>): ReactNode {
  const list = useId();
  return (
    <>
      <TextField label="Time zone" placeholder="The service’s own" list={list} {...props} />
      <datalist id={list}>
        {Intl.supportedValuesOf('timeZone').map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}
