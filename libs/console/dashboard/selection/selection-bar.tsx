import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { Button } from '../../ui/button';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { SelectField, TextField, TimeZoneField } from '../../ui/form';
import { useDraft } from '../../ui/use-draft';
import type { Panel } from '../report';
import { FilterForm, useKnownValues } from './filter-form';
import {
  COMPARISONS,
  DIMENSIONS,
  PERIODS,
  type PeriodName,
  type Selecting,
  activeFilters,
  filterValues,
  linkTo,
  withFilter,
  withPeriod,
} from './selection';
import { isOffset, rememberZone } from './use-selection';
import { type LabelOf, useValueLabels } from './value-labels';

export function SelectionBar({ panels, ...selecting }: Selecting & { panels: readonly Panel[] }): ReactNode {
  const { selection, select } = selecting;
  const known = useKnownValues(panels);
  const labelOf = useValueLabels(panels);
  return (
    <div className="toolbar selection">
      <nav className="segments" aria-label="Period">
        {(Object.keys(PERIODS) as PeriodName[]).map((name) => (
          <Link
            key={name}
            to={linkTo(withPeriod(selection, { name }))}
            aria-current={name === selection.period.name}
          >
            {PERIODS[name]}
          </Link>
        ))}
        <DialogButton
          label="Dates…"
          title="Choose dates"
          look="quiet"
          aria-current={selection.period.name === undefined}
        >
          <DatesForm {...selecting} />
        </DialogButton>
      </nav>
      <DialogButton label={`Time zone: ${selection.timeZone}`} title="Choose the time zone">
        <ZoneForm {...selecting} />
      </DialogButton>
      <DialogButton label="Filter…" title="Filter the dashboard">
        <FilterForm known={known} labels={labelOf} {...selecting} />
      </DialogButton>
      <SelectField
        label="Compare with"
        options={COMPARISONS}
        value={selection.compare ?? ''}
        onChange={(compare) => select({ ...selection, compare: compare || undefined })}
      />
      <FilterChips labelOf={labelOf} {...selecting} />
    </div>
  );
}

function FilterChips({ selection, select, labelOf }: Selecting & { labelOf: LabelOf }): ReactNode {
  return activeFilters(selection).map(([dimension, value]) => {
    const text = `${DIMENSIONS[dimension]}: ${labelOf(dimension, value)}`;
    const others = filterValues(selection, dimension).filter((other) => other !== value);
    return (
      <Button
        key={`${dimension}:${value}`}
        className="chip"
        aria-label={`Remove ${text}`}
        onClick={() => select(withFilter(selection, dimension, others))}
      >
        <span>{text}</span>×
      </Button>
    );
  });
}

function DatesForm({ selection, select }: Selecting): ReactNode {
  const [dates, bind] = useDraft({ from: selection.period.from ?? '', to: selection.period.to ?? '' });
  return (
    <DialogForm submit="Show" action={() => select(withPeriod(selection, dates))}>
      <div className="pair">
        <TextField label="First day" type="date" required {...bind('from')} />
        <TextField label="Last day" type="date" required min={dates.from} {...bind('to')} />
      </div>
    </DialogForm>
  );
}

function checkZone(timeZone: string): string {
  try {
    if (isOffset(timeZone)) throw new RangeError(timeZone);
    return new Intl.DateTimeFormat(undefined, { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw new Error(`“${timeZone}” is not a time zone. Choose one from the list, such as Asia/Tokyo.`);
  }
}

function ZoneForm({ selection, select }: Selecting): ReactNode {
  // Empty, because a browser suggests only the zones that match what the field holds.
  const [typed, setTyped] = useState('');
  const apply = (): void => {
    const timeZone = checkZone(typed.trim() || selection.timeZone);
    rememberZone(timeZone);
    select({ ...selection, timeZone });
  };
  return (
    <DialogForm submit="Use this zone" action={apply}>
      <TimeZoneField
        hint="Where the days begin and end. This browser remembers it."
        placeholder={selection.timeZone}
        value={typed}
        onChange={setTyped}
      />
    </DialogForm>
  );
}
