import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { refresh } from '../api/cache';
import { api } from '../api/client';
import { keepFresh } from '../api/freshness';
import type { Advertiser } from '../api/types';
import { useAllowed, useIsStaff } from '../session/caller';
import { SelectField } from '../ui/form';

keepFresh('advertisers');

/** Every query about advertisers has a key that starts with `advertisers`. */
export function refreshAdvertisers(): Promise<void> {
  return refresh('advertisers');
}

/** All of them by id, in the order of their names. */
export function useAdvertisers(): UseQueryResult<ReadonlyMap<string, Advertiser>> {
  return useQuery({
    queryKey: ['advertisers', 'directory'],
    queryFn: async ({ signal }) => {
      const advertisers: Advertiser[] = [];
      for await (const advertiser of api.paginate('/v1/advertisers', {
        params: { query: { limit: 500 } },
        signal,
      }))
        advertisers.push(advertiser);
      advertisers.sort((first, second) => first.name.localeCompare(second.name));
      return new Map(advertisers.map((advertiser) => [advertiser.id, advertiser]));
    },
    // Many cells of one table ask, and each would otherwise poll by itself.
    refetchInterval: false,
  });
}

export function linkToAdvertiser(id: string): string {
  return `/advertisers/${encodeURIComponent(id)}`;
}

/** A link, for staff who may follow it. */
export function AdvertiserName({
  id,
  none = 'None',
}: {
  id: string | null | undefined;
  none?: string;
}): ReactNode {
  const [advertisers, mayRead, isStaff] = [useAdvertisers().data, useAllowed('read'), useIsStaff()];
  if (id === null || id === undefined) return <span className="muted">{none}</span>;
  const name = advertisers?.get(id)?.name ?? id;
  return mayRead && isStaff ? <Link to={linkToAdvertiser(id)}>{name}</Link> : name;
}

interface AdvertiserFieldProps {
  readonly label?: string;
  /** What the empty value means. */
  readonly none: string;
  readonly hint?: string;
  readonly value: string;
  readonly onChange: (id: string) => void;
}

export function AdvertiserField({ label = 'Advertiser', none, ...field }: AdvertiserFieldProps): ReactNode {
  const advertisers = [...(useAdvertisers().data?.values() ?? [])];
  const namesakes = Map.groupBy(advertisers, ({ name }) => name);
  const options = new Map([['', none]]);
  for (const { id, name } of advertisers)
    options.set(id, namesakes.get(name)?.length === 1 ? name : `${name} (${id})`);
  // The list may still be on its way.
  if (!options.has(field.value)) options.set(field.value, field.value);
  return <SelectField label={label} path="advertiserId" options={options} {...field} />;
}
