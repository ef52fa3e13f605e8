import {
  type ComponentProps,
  type PropsWithChildren,
  type ReactNode,
  createContext,
  use,
  useId,
} from 'react';
import { fieldFaults, isWithin } from '../api/api-error';
import { type FieldNames, inUsersWords } from './failure-words';
import { sentence } from './format';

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

/** Why the form was last refused, for its fields to show. */
export const RefusalContext = createContext<{ error: Error | null; fieldNames?: FieldNames }>({
  error: null,
});

interface Labelled {
  readonly label: string;
  readonly hint?: string;
  /** The API's name for the field, by which the service's objections find it. */
  readonly path?: string;
}

interface Editable<Value> extends Labelled {
  readonly value: Value;
  readonly onChange: (value: Value) => void;
}

interface Described {
  readonly 'aria-describedby'?: string;
  readonly 'aria-invalid'?: boolean;
}

/** The hint and the fault under a control, and the attributes that tie them to it. */
function useRemarks({ hint, path }: Omit<Labelled, 'label'>): [ReactNode, Described] {
  const id = useId();
  const { error, fieldNames } = use(RefusalContext);
  const fault = fieldFaults(error).find((each) => path !== undefined && isWithin(each.path, path));
  if (!hint && !fault) return [null, {}];
  const remarks = (
    <div id={id}>
      {fault && <small className="fault">{sentence(inUsersWords(fault.message, fieldNames))}</small>}
      {hint && <small>{hint}</small>}
    </div>
  );
  return [remarks, { 'aria-describedby': id, 'aria-invalid': fault && true }];
}

type FieldProps = Labelled & { readonly children: (control: Described & { id: string }) => ReactNode };

export function Field({ label, children, ...field }: FieldProps): ReactNode {
  const id = useId();
  const [remarks, described] = useRemarks(field);
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, ...described })}
      {remarks}
    </div>
  );
}

export function FieldGroup({ label, children, ...field }: PropsWithChildren<Labelled>): ReactNode {
  const [remarks, described] = useRemarks(field);
  return (
    <fieldset className="field-group" tabIndex={-1} {...described}>
      <legend>{label}</legend>
      {children}
      {remarks}
    </fieldset>
  );
}

type TextFieldProps = Editable<string> & Omit<ComponentProps<'input'>, 'value' | 'onChange'>;

export function TextField({ label, hint, path, onChange, ...input }: TextFieldProps): ReactNode {
  return (
    <Field label={label} hint={hint} path={path}>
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

type TextAreaProps = Editable<string> & Omit<ComponentProps<'textarea'>, 'value' | 'onChange'>;

export function TextArea({ label, hint, path, onChange, ...textarea }: TextAreaProps): ReactNode {
  return (
    <Field label={label} hint={hint} path={path}>
      {(control) => (
        <textarea {...control} {...textarea} onChange={(event) => onChange(event.target.value)} />
      )}
    </Field>
  );
}

/** Text, since a number field would put the amount through a float. */
export const AMOUNT_INPUT = {
  inputMode: 'decimal',
  pattern: String.raw`\s*\d{1,12}(\.\d{1,6})?\s*`,
  title: 'An amount such as 1500 or 12.50, without separators',
} as const;

/** The id of a new campaign or segment. */
export function IdField(props: Omit<TextFieldProps, 'label'>): ReactNode {
  return (
    <TextField
      label="ID"
      path="id"
      hint="Letters, digits, - and _. It cannot change."
      pattern="[\w\-]{1,64}"
      {...props}
    />
  );
}

type SelectFieldProps<Value extends string> = Editable<Value> & {
  /** A map keeps its order, which an object does not for values that look like numbers. */
  readonly options: Record<Value, string> | Map<Value, string>;
};

export function SelectField<Value extends string>({
  label,
  hint,
  path,
  value,
  onChange,
  options,
}: SelectFieldProps<Value>): ReactNode {
  return (
    <Field label={label} hint={hint} path={path}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value as Value)}>
          {(options instanceof Map ? [...options] : Object.entries<string>(options)).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({
  label,
  hint,
  value,
  onChange,
  required,
}: Editable<boolean> & { required?: boolean }): ReactNode {
  return (
    <label className="checkbox">
      <input
        type="checkbox"
        required={required}
        checked={value}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

interface CheckboxGroupProps<Value> extends Editable<Value[]> {
  readonly options: readonly (readonly [value: Value, label: string])[];
  /** At least one must be ticked. */
  readonly required?: boolean;
  readonly look?: 'row' | 'column';
}

export function CheckboxGroup<Value extends string>({
  options,
  value,
  onChange,
  required,
  look = 'row',
  ...field
}: CheckboxGroupProps<Value>): ReactNode {
  return (
    <FieldGroup {...field}>
      <div className={`checkboxes ${look}`}>
        {options.map(([option, label]) => (
          <Checkbox
            key={option}
            label={label}
            required={required && value.length === 0}
            value={value.includes(option)}
            onChange={(isTicked) =>
              onChange(isTicked ? [...value, option] : value.filter((other) => other !== option))
            }
          />
        ))}
      </div>
    </FieldGroup>
  );
}

export function TimeZoneField(props: Omit<TextFieldProps, 'label'>): ReactNode {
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
