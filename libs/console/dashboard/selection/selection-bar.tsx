import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { Button } from '../../ui/button';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { TextField, TimeZoneField } from '../../ui/form';
import { useDraft } from '../../ui/use-draft';
import type { Panel } from '../report';
import { FilterForm, useKnownValues } from './filter-form';
import {
  DIMENSIONS,
  PERIODS,
  type PeriodName,
  type Selection,
  activeFilters,
  filterValues,
  linkTo,
  valueLabel,
  withFilter,
} from './selection';

export function SelectionBar({
  selection,
  panels,
}: {
  selection: Selection;
  panels: readonly Panel[];
}): ReactNode {
  const navigate = useNavigate();
  const select = (next: Selection): void => void navigate(linkTo(next));
  const known = useKnownValues(panels);
  const { period, timeZone } = selection;
  return (
    <div className="toolbar">
      <nav className="segments" aria-label="Period">
        {(Object.keys(PERIODS) as PeriodName[]).map((name) => (
          <Link
            key={name}
            to={linkTo({ ...selection, period: { name } })}
            aria-current={name === period.name}
          >
            {PERIODS[name]}
          </Link>
        ))}
        <DialogButton
          label="Dates…"
          title="Choose dates"
          look="quiet"
          aria-current={period.name === undefined}
        >
          <DatesForm selection={selection} select={select} />
        </DialogButton>
      </nav>
      <DialogButton label="Filter…" title="Filter the dashboard">
        <FilterForm selection={selection} known={known} select={select} />
      </DialogButton>
      {timeZone && (
        <Chip text={`Time zone: ${timeZone}`} remove={() => select({ ...selection, timeZone: undefined })} />
      )}
      {activeFilters(selection).map(([dimension, value]) => (
        <Chip
          key={`${dimension}:${value}`}
          text={`${DIMENSIONS[dimension]}: ${valueLabel(dimension, value)}`}
          remove={() =>
            select(
              withFilter(
                selection,
                dimension,
                filterValues(selection, dimension).filter((other) => other !== value),
              ),
            )
          }
        />
      ))}
    </div>
  );
}

function Chip({ text, remove }: { text: string; remove: () => void }): ReactNode {
  return (
    <Button className="chip" aria-label={`Remove ${text}`} onClick={remove}>
      <span>{text}</span>×
    </Button>
  );
}

function DatesForm({
  selection,
  select,
}: {
  selection: Selection;
  select: (next: Selection) => void;
}): ReactNode {
  const [{ from, to, timeZone }, bind] = useDraft({
    from: selection.period.from ?? '',
    to: selection.period.to ?? '',
    timeZone: selection.timeZone ?? '',
  });
  return (
    <DialogForm submit="Show" action={() => select({ ...selection, period: { from, to }, timeZone })}>
      <div className="pair">
        <TextField label="First day" type="date" required {...bind('from')} />
        <TextField label="Last day" type="date" required min={from} {...bind('to')} />
      </div>
      <TimeZoneField hint="Where the days begin and end." {...bind('timeZone')} />
    </DialogForm>
  );
}
