import type { ReactNode } from 'react';
import type { HoursWindow } from '../../api/types';
import { Button } from '../../ui/button';
import { CheckboxGroup, FieldGroup, TextField } from '../../ui/form';
import { WEEKDAYS } from '../campaign-terms';

const OFFICE_HOURS: HoursWindow = { days: ['mon', 'tue', 'wed', 'thu', 'fri'], from: '09:00', to: '17:00' };

export function HoursField({
  value,
  onChange,
}: {
  value: HoursWindow[];
  onChange: (value: HoursWindow[]) => void;
}): ReactNode {
  const hint =
    value.length === 0
      ? 'It is shown at all hours.'
      : 'In its time zone. Hours may run past midnight, and 00:00 to 00:00 is the whole day.';
  return (
    <FieldGroup label="Hours" hint={hint}>
      {value.map((hour, index) => {
        const change = (part: Partial<HoursWindow>): void =>
          onChange(value.with(index, { ...hour, ...part }));
        return (
          <div key={index} className="hours" role="group" aria-label={`Hours ${index + 1}`}>
            <CheckboxGroup
              label="Days"
              path={`hours.${index}.days`}
              required
              options={Object.entries(WEEKDAYS) as [keyof typeof WEEKDAYS, string][]}
              value={hour.days}
              onChange={(days) => change({ days })}
            />
            <TextField
              label="From"
              type="time"
              required
              path={`hours.${index}.from`}
              value={hour.from}
              onChange={(from) => change({ from })}
            />
            <TextField
              label="Until"
              type="time"
              required
              path={`hours.${index}.to`}
              value={hour.to}
              onChange={(to) => change({ to })}
            />
            <Button look="quiet" onClick={() => onChange(value.toSpliced(index, 1))}>
              Remove
            </Button>
          </div>
        );
      })}
      <Button onClick={() => onChange([...value, OFFICE_HOURS])}>Add hours</Button>
    </FieldGroup>
  );
}
