import type { BodyOf, Campaign, HoursWindow } from '../../api/types';
import { plainAmount } from '../../ui/format';

export const BLANK_SERVING = {
  placements: [] as string[],
  newPlacements: '',
  weight: '1',
  hours: [] as HoursWindow[],
  include: [] as string[],
  exclude: [] as string[],
  capImpressions: '',
  capPer: 'day' as NonNullable<Campaign['frequencyCap']>['per'],
  priceAmount: '',
  pricePer: 'click' as NonNullable<Campaign['price']>['per'],
};
export type ServingDraft = typeof BLANK_SERVING;

// A time field cannot hold 24:00, so the form writes the end of a day as 00:00.
const [MIDNIGHT, END_OF_DAY] = ['00:00', '24:00'];

export function servingDraftOf({
  placements,
  weight,
  hours,
  segments,
  frequencyCap,
  price,
}: Campaign): ServingDraft {
  return {
    placements: placements ?? [],
    newPlacements: '',
    weight: String(weight),
    hours: (hours ?? []).map((hour) => (hour.to === END_OF_DAY ? { ...hour, to: MIDNIGHT } : hour)),
    include: segments?.include ?? [],
    exclude: segments?.exclude ?? [],
    capImpressions: String(frequencyCap?.impressions ?? ''),
    capPer: frequencyCap?.per ?? BLANK_SERVING.capPer,
    priceAmount: price?.amount ?? '',
    pricePer: price?.per ?? BLANK_SERVING.pricePer,
  };
}

/** A form's time field cannot show 24:00. */
export function hoursOf({ hours }: ServingDraft): HoursWindow[] {
  return hours.map((hour) => (hour.to === MIDNIGHT ? { ...hour, to: END_OF_DAY } : hour));
}

/** The draft as the API takes it. The included segments of an untargeted campaign are not on the form, and are dropped. */
export function servingFieldsOf(draft: ServingDraft & { targeted: boolean }): BodyOf<'Campaigns_change'> {
  const typed = draft.newPlacements.split(/[,;]/).map((name) => name.trim());
  const placements = [...new Set([...draft.placements, ...typed])].filter(Boolean);
  const hours = hoursOf(draft);
  const [include, exclude] = [draft.targeted ? draft.include : [], draft.exclude];
  const amount = plainAmount(draft.priceAmount);
  return {
    placements: placements.length > 0 ? placements : null,
    weight: Number(draft.weight),
    hours: hours.length > 0 ? hours : null,
    segments: include.length + exclude.length > 0 ? { include, exclude } : null,
    frequencyCap: draft.capImpressions
      ? { impressions: Number(draft.capImpressions), per: draft.capPer }
      : null,
    price: amount ? { amount, per: draft.pricePer } : null,
  };
}
