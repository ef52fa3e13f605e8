import type { ReactNode } from 'react';
import type { Import } from '../../api/types';
import { Checkbox, SelectField, TextField, TimeZoneField } from '../../ui/form';
import type { Bind } from '../../ui/use-draft';
import { FormatField, WhereFields } from '../file-fields';
import { needs } from '../import-data';
import type { HistoryUpload } from './history-upload';

const DATE_ORDERS = { '': 'As found', dmy: 'Day first: 25/03/2027', mdy: 'Month first: 03/25/2027' };
const DECIMAL_MARKS = { '': 'As found', point: 'Point: 1,234.50', comma: 'Comma: 1.234,50' };
const OVERLAPS = { '': 'Choose…', skip: 'Count them once', keep: 'Add them: all are new' };

export function ReadingFields({
  bind,
  record,
}: {
  bind: Bind<HistoryUpload>;
  record: Import | undefined;
}): ReactNode {
  return (
    <div className="field-grid roomy">
      <TimeZoneField hint="Of times without an offset." {...bind('timeZone')} />
      <FormatField bind={bind} />
      <SelectField label="Order in dates" options={DATE_ORDERS} {...bind('dateOrder')} />
      <SelectField label="Decimal mark" options={DECIMAL_MARKS} {...bind('decimal')} />
      <TextField
        label="Time pattern"
        hint="Only for an unusual spelling, as in %d.%m.%y %Hh%M."
        {...bind('timeFormat')}
      />
      <WhereFields bind={bind} />
      <Checkbox
        label="Has a header row"
        hint="Without one, the columns are 1, 2 and so on."
        {...bind('hasHeader')}
      />
      {(needs(record, 'choose_overlap') || bind('overlap').value !== '') && (
        <SelectField label="Rows equal to imported ones" options={OVERLAPS} {...bind('overlap')} />
      )}
    </div>
  );
}
