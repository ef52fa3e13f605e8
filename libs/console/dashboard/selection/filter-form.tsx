import { type ReactNode, useState } from 'react';
import { DialogForm } from '../../ui/dialog';
import { Checkbox, SelectField, TextField } from '../../ui/form';
import type { Panel } from '../report';
import {
  DEVICES,
  DIMENSIONS,
  type Dimension,
  type Selection,
  filterValues,
  valueLabel,
  withFilter,
} from './selection';

type KnownValues = Partial<Record<Dimension, readonly string[]>>;

const MOST_CHOICES = 100;

function valuesIn({ path, result }: Panel): KnownValues {
  if (!result) return {};
  if (path === '/filters')
    return { domain: Object.keys(result.domains), category: Object.keys(result.categories) };
  if (path === '/articles') return { url: result.list.map(({ url }) => url) };
  if (path === '/campaigns') return { campaignId: result.list.map(({ campaignId }) => campaignId) };
  return {};
}

/** Every value that the panels have shown so far, since a filtered result no longer names the others. */
export function useKnownValues(panels: readonly Panel[]): KnownValues {
  const [known, setKnown] = useState<KnownValues>({ device: [...DEVICES.keys()] });
  const shown = panels.flatMap((panel) => Object.entries(valuesIn(panel)) as [Dimension, string[]][]);
  for (const [dimension, values] of shown) {
    const all = new Set([...(known[dimension] ?? []), ...values]);
    if (all.size > (known[dimension]?.length ?? 0)) setKnown({ ...known, [dimension]: [...all] });
  }
  return known;
}

interface FilterFormProps {
  readonly selection: Selection;
  readonly known: KnownValues;
  readonly select: (next: Selection) => void;
}

export function FilterForm({ selection, known, select }: FilterFormProps): ReactNode {
  const [draft, setDraft] = useState(selection);
  const [dimension, setDimension] = useState<Dimension>('device');
  const [search, setSearch] = useState('');
  const chosen = filterValues(draft, dimension);
  const typed = search.trim();
  const matching = [...filterValues(selection, dimension), ...(known[dimension] ?? []), ...chosen].filter(
    (value) => value.toLowerCase().includes(typed.toLowerCase()),
  );
  const choices = [...new Set([...matching.slice(0, MOST_CHOICES), ...(typed ? [typed] : chosen)])];
  const toggle = (value: string, isOn: boolean): void =>
    setDraft(
      withFilter(draft, dimension, isOn ? [...chosen, value] : chosen.filter((other) => other !== value)),
    );
  return (
    <DialogForm submit="Apply" action={() => select(draft)}>
      <div className="pair">
        <SelectField
          label="Filter by"
          options={DIMENSIONS}
          value={dimension}
          onChange={(next) => {
            setDimension(next);
            setSearch('');
          }}
        />
        {dimension !== 'device' && (
          <TextField label="Find or type a value" value={search} onChange={setSearch} />
        )}
      </div>
      <div className="choices" role="group" aria-label={DIMENSIONS[dimension]}>
        {choices.map((value) => (
          <Checkbox
            key={value}
            label={valueLabel(dimension, value)}
            value={chosen.includes(value)}
            onChange={(isOn) => toggle(value, isOn)}
          />
        ))}
        {choices.length === 0 && <small>None seen in this period. Type one above.</small>}
      </div>
      <small>With nothing ticked, everything counts.</small>
    </DialogForm>
  );
}
