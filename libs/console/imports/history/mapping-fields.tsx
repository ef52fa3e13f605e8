import type { ReactNode } from 'react';
import type { Import } from '../../api/types';
import { Checkbox, SelectField } from '../../ui/form';
import { formatCountOf } from '../../ui/format';
import type { Bind } from '../../ui/use-draft';
import { needs } from '../import-data';
import { EVENT_TYPES, type EventField, type EventType, FIELDS, type HistoryUpload } from './history-upload';

interface MappingProps {
  readonly bind: Bind<HistoryUpload>;
  /** The dry run that has found the columns and types. */
  readonly record: Import;
}

// An option's value starts with its kind, since a heading can be any text.
const COLUMN = 'column:';
const EVERY_ROW = 'every:';
const UNMATCHED = '';

export function ColumnFields({ bind, record }: MappingProps): ReactNode {
  const [map, type] = [bind('map'), bind('type')];
  const found = record.mapping?.fields ?? {};
  const headings = [...record.columns.read, ...record.columns.ignored];
  if (headings.length === 0) return null;
  const match = (field: EventField, heading: string | undefined): void =>
    map.onChange({ ...map.value, [field]: heading });
  const choose = (field: EventField, option: string): void => {
    const isFixed = option.startsWith(EVERY_ROW);
    if (field === 'type') type.onChange(isFixed ? (option.slice(EVERY_ROW.length) as EventType) : '');
    if (!isFixed) match(field, option.slice(COLUMN.length));
  };
  // Naming a column that was found anyway tells the service that the rest has been looked at.
  const consent = (field: EventField, label: string): ReactNode => (
    <Checkbox
      label={label}
      value={map.value[field] !== undefined}
      onChange={(isGiven) => match(field, isGiven ? (found[field] ?? field) : undefined)}
    />
  );
  return (
    <fieldset className="stack">
      <legend>Columns</legend>
      <div className="field-grid">
        {(Object.keys(FIELDS) as EventField[]).map((field) => {
          const heading = map.value[field] ?? found[field];
          const column = heading === undefined ? UNMATCHED : COLUMN + heading;
          const value = field === 'type' && type.value ? EVERY_ROW + type.value : column;
          return (
            <SelectField
              key={field}
              label={FIELDS[field]}
              options={{
                ...(value === UNMATCHED && { [UNMATCHED]: 'Not matched' }),
                ...optionsFor(field, heading ? [...headings, heading] : headings),
              }}
              value={value}
              onChange={(option) => choose(field, option)}
            />
          );
        })}
      </div>
      {needs(record, 'map_fields') && consent('at', 'Pass over the other fields')}
      {needs(record, 'drop_values') && consent('value', 'Pass over values on other types')}
    </fieldset>
  );
}

function optionsFor(field: EventField, headings: readonly string[]): Record<string, string> {
  const options = headings.map((heading): [string, string] => [COLUMN + heading, heading]);
  if (field === 'type') {
    for (const type of Object.keys(EVENT_TYPES)) options.push([EVERY_ROW + type, `All rows are ${type}s`]);
  } else if (field !== 'at') options.push([COLUMN, 'None']);
  return Object.fromEntries(options);
}

export function TypeFields({ bind, record }: MappingProps): ReactNode {
  const mapType = bind('mapType');
  const types = record.mapping?.types ?? [];
  if (types.length === 0 || bind('type').value !== '') return null;
  return (
    <fieldset>
      <legend>Types</legend>
      <div className="field-grid">
        {types.map(({ value, type, rows }) => {
          const chosen = mapType.value.get(value.toLowerCase()) ?? type ?? UNMATCHED;
          return (
            <SelectField
              key={value}
              label={value === '' ? 'Without a type' : `“${value}”`}
              hint={formatCountOf(rows, 'row')}
              options={
                {
                  ...(chosen === UNMATCHED && { [UNMATCHED]: 'Not matched' }),
                  ...EVENT_TYPES,
                  skip: 'Skip these rows',
                } as Record<string, string>
              }
              value={chosen}
              onChange={(option) => mapType.onChange(new Map(mapType.value).set(value.toLowerCase(), option))}
            />
          );
        })}
      </div>
    </fieldset>
  );
}
