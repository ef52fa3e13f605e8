import { type ReactNode, useState } from 'react';
import { foldForSearch } from '../../../core/text';
import { useAdvertisers } from '../../advertisers/advertiser-directory';
import { useCampaignDirectory } from '../../campaigns/campaign-directory';
import { useAllowed } from '../../session/caller';
import { Button } from '../../ui/button';
import { DialogForm } from '../../ui/dialog';
import { Checkbox, SelectField, TextField } from '../../ui/form';
import type { Panel } from '../report';
import { DEVICES, DIMENSIONS, type Dimension, type Selecting, filterValues, withFilter } from './selection';
import type { LabelOf } from './value-labels';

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

function useOfferedValues(known: KnownValues, dimension: Dimension): readonly string[] {
  const campaigns = [...useCampaignDirectory().values()];
  const advertisers = useAdvertisers().data;
  if (dimension === 'advertiserId') return [...(advertisers?.keys() ?? [])];
  return [...(known[dimension] ?? []), ...(dimension === 'campaignId' ? campaigns.map(({ id }) => id) : [])];
}

/** The offered values that the text names. Text that is in none may be a value that no panel has shown. Part of one is only a search. */
function valuesMeant(
  typed: string,
  matching: readonly string[],
  labelOf: (value: string) => string,
): string[] {
  if (matching.includes(typed)) return [typed];
  const named = matching.filter((value) => foldForSearch(labelOf(value)) === foldForSearch(typed));
  if (named.length > 0) return named;
  const [only, ...others] = matching;
  if (only === undefined) return [typed];
  return others.length === 0 && labelOf(only) !== only ? [only] : [];
}

export function FilterForm({
  selection,
  known,
  labels,
  select,
}: Selecting & { known: KnownValues; labels: LabelOf }): ReactNode {
  const [ticked, setTicked] = useState(selection);
  const [dimension, setDimension] = useState<Dimension>('device');
  // Text counts as a value until a box is clicked, which shows that it was only a search.
  const [search, setSearch] = useState({ text: '', isValue: false });
  const labelOf = (value: string): string => labels(dimension, value);
  const typed = search.text.trim();
  const words = foldForSearch(typed).split(/\s+/);
  const own = filterValues(ticked, dimension);
  const offered = [...filterValues(selection, dimension), ...useOfferedValues(known, dimension), ...own];
  const matching = [...new Set(offered)].filter((value) =>
    words.every((word) => foldForSearch(`${value} ${labelOf(value)}`).includes(word)),
  );
  const meant = typed === '' ? [] : valuesMeant(typed, matching, labelOf);
  const chosen = [...new Set([...own, ...(search.isValue ? meant : [])])];
  const draft = withFilter(ticked, dimension, chosen);
  const isOnlyPart = search.isValue && typed !== '' && meant.length === 0;
  const choices = [
    ...new Set([...meant, ...matching.slice(0, MOST_CHOICES), ...own, ...(isOnlyPart ? [typed] : [])]),
  ];
  const hasNames = useAllowed('read');
  const apply = (): void => {
    if (isOnlyPart) throw new Error(`“${typed}” is only part of these values. Tick those that you mean.`);
    select(draft);
  };
  const keepTyped = (): void => {
    setTicked(draft);
    setSearch({ text: '', isValue: false });
  };
  const toggle = (value: string, isOn: boolean): void => {
    const others = own.filter((other) => other !== value);
    setTicked(withFilter(ticked, dimension, isOn ? [...others, value] : others));
    setSearch({ ...search, isValue: false });
  };
  return (
    <DialogForm submit="Apply" action={apply}>
      <div className="pair">
        <SelectField
          label="Filter by"
          options={DIMENSIONS}
          value={dimension}
          onChange={(next) => {
            keepTyped();
            setDimension(next);
          }}
        />
        {dimension !== 'device' && (
          <TextField
            label="Find or type a value"
            hint={
              dimension === 'campaignId' && !hasNames
                ? 'Your key knows the names of the campaigns shown here. For any other, type its ID.'
                : undefined
            }
            value={search.text}
            // Editing the text corrects the value. Clearing it, or typing over it, starts another.
            onChange={(text) => {
              if (text.length <= 1 && search.text.length > 2) setTicked(draft);
              setSearch({ text, isValue: true });
            }}
          />
        )}
      </div>
      {search.isValue && meant.length > 0 && <Button onClick={keepTyped}>Keep it, and type another</Button>}
      <div className="choices" role="group" aria-label={DIMENSIONS[dimension]}>
        {choices.map((value) => (
          <Checkbox
            key={value}
            label={labelOf(value)}
            hint={dimension === 'campaignId' && labelOf(value) !== value ? value : undefined}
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
