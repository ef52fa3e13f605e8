import { z } from 'zod';
import { type InvalidField, boundedList, idSchema } from '#core';
import {
  EVENT_FIELDS,
  type FieldNamesWith,
  parseDomain,
  parsePageAddress,
  schemasFor,
} from '../../events/index.js';
import type { Filter } from '../engines/measurement.js';

/** The fields of events that panels can filter and group by. */
export type FilterField = FieldNamesWith<{ filter: unknown }>;
export type SentFilters = { readonly [Name in FilterField | 'advertiserId']?: string[] | undefined };

const FIELD_SCHEMAS = schemasFor('filter');

export const filtersSchema: z.ZodType<SentFilters> = z
  .strictObject(
    Object.fromEntries(
      Object.entries<z.ZodType<string>>({ ...FIELD_SCHEMAS, advertiserId: idSchema }).map(([name, value]) => [
        name,
        boundedList(value, { min: 0, max: 200 }).optional(),
      ]),
    ),
  )
  .meta({ id: 'Filters', description: 'Allowed values. An empty list allows all.' });

/** The filters that would match more than they say, since events keep no such detail. Paths are from the parameters. */
export function findWidenedFilters(
  { url = [], domain = [] }: SentFilters,
  pageQueryKeys: readonly string[],
): InvalidField[] {
  const keptKeys = pageQueryKeys.length === 0 ? 'none' : pageQueryKeys.join(', ');
  const widened = (name: string, isWidened: readonly boolean[], message: string): InvalidField[] =>
    isWidened.flatMap((is, index) => (is ? [{ path: `filters.${name}.${index}`, message }] : []));
  return [
    ...widened(
      'url',
      url.map((text) => parsePageAddress(text, pageQueryKeys)?.isShortened === true),
      `has a query or fragment that is no part of a page. Pages keep a route such as #/cart, and the keys in ENDCAP_PAGE_QUERY_KEYS (${keptKeys})`,
    ),
    ...widened(
      'domain',
      domain.map((text) => parseDomain(text) === undefined),
      'must be a host name such as www.example.com, with no scheme, port or path',
    ),
  ];
}

/** The filters on events' own fields, by column, with domains and pages spelled as an event's are. */
export function toFilters(sent: SentFilters, pageQueryKeys: readonly string[]): Filter[] {
  const spelled: SentFilters = {
    ...sent,
    domain: sent.domain?.map((text) => parseDomain(text) ?? text),
    url: sent.url?.map((text) => parsePageAddress(text, pageQueryKeys)?.url ?? text),
  };
  return (Object.keys(FIELD_SCHEMAS) as FilterField[])
    .map((name): Filter => [EVENT_FIELDS[name].column, spelled[name]?.toSorted() ?? []])
    .filter(([, values]) => values.length > 0);
}

/** Narrows the filters to those of the campaigns that they allow too. */
export function withinCampaigns(filters: readonly Filter[], campaignIds: readonly string[]): Filter[] {
  const asked = filters.find(([column]) => column === 'campaign_id')?.[1];
  const allowedIds = campaignIds.filter((id) => asked?.includes(id) ?? true).sort();
  const others = filters.filter(([column]) => column !== 'campaign_id');
  // A filter needs a value, and no campaign has an empty id.
  return [...others, ['campaign_id', allowedIds.length === 0 ? [''] : allowedIds]];
}
