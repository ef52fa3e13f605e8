import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { AdvertiserField } from '../../advertisers/advertiser-directory';
import { api, bodyOf } from '../../api/client';
import { useSegments } from '../../segments/segment-data';
import { useIsStaff } from '../../session/caller';
import { AMOUNT_INPUT, Checkbox, CheckboxGroup, SelectField, TextField } from '../../ui/form';
import { Loaded } from '../../ui/states';
import type { Bind } from '../../ui/use-draft';
import { CAP_PERIODS, PRICE_UNITS } from '../campaign-terms';
import type { CampaignDraft } from './campaign-draft';
import { HoursField } from './hours-field';

/** An advertiser gets only the fields that it may set. */
export function ServingFields({ bind }: { bind: Bind<CampaignDraft> }): ReactNode {
  const isStaff = useIsStaff();
  return (
    <>
      {isStaff && (
        <>
          <h3>Who sees it</h3>
          <Checkbox
            label="Targeted"
            hint="Shown only to the users on its list and in its included segments."
            {...bind('targeted')}
          />
          <SegmentFields bind={bind} />
        </>
      )}
      <h3>Where, when and how often</h3>
      <PlacementFields bind={bind} />
      <div className="pair">
        <TextField
          label="Frequency cap"
          path="frequencyCap"
          type="number"
          min={1}
          placeholder="No cap"
          hint="The most times that one user sees it."
          {...bind('capImpressions')}
        />
        <SelectField label="Cap period" options={CAP_PERIODS} {...bind('capPer')} />
        {isStaff && (
          <TextField
            label="Weight"
            path="weight"
            type="number"
            min={1}
            required
            hint="Among equal priorities, 2 is picked twice as often as 1."
            {...bind('weight')}
          />
        )}
      </div>
      <HoursField {...bind('hours')} />
      {isStaff && <BillingFields bind={bind} />}
    </>
  );
}

function BillingFields({ bind }: { bind: Bind<CampaignDraft> }): ReactNode {
  return (
    <>
      <h3>Billing</h3>
      <div className="pair">
        <TextField
          label="Price"
          path="price"
          placeholder="No price"
          hint="Charged to its budget as events come in."
          {...AMOUNT_INPUT}
          {...bind('priceAmount')}
        />
        <SelectField label="Charged for" options={PRICE_UNITS} {...bind('pricePer')} />
      </div>
      <AdvertiserField
        none="None"
        hint="Who pays for it. This is fixed from its first spend on."
        {...bind('advertiserId')}
      />
    </>
  );
}

function PlacementFields({ bind }: { bind: Bind<CampaignDraft> }): ReactNode {
  const inUse = useQuery({ queryKey: ['placements'], queryFn: () => bodyOf(api.GET('/v1/placements')) });
  // One that is unticked stays on offer.
  const [own] = useState(bind('placements').value);
  const offered = [
    ...new Set([...(inUse.data?.placements ?? []), ...own, ...bind('placements').value]),
  ].sort();
  return (
    <>
      {offered.length > 0 && (
        <CheckboxGroup
          label="Placements"
          hint="Without any, it is shown everywhere."
          options={offered.map((name) => [name, name])}
          {...bind('placements')}
        />
      )}
      <TextField
        label="New placements"
        path="placements"
        hint="Any that no campaign has yet, as the app names them, such as home, search."
        {...bind('newPlacements')}
      />
    </>
  );
}

function SegmentFields({ bind }: { bind: Bind<CampaignDraft> }): ReactNode {
  return (
    <Loaded query={useSegments()} lines={1}>
      {(segments) => {
        const gone = [...new Set([...bind('include').value, ...bind('exclude').value])].filter(
          (id) => !segments.some((segment) => segment.id === id),
        );
        if (segments.length + gone.length === 0)
          return (
            <small>
              There are no segments yet. Make one under Segments, to include or exclude its users.
            </small>
          );
        const options = [
          ...segments.map(({ id, name, optOut }): [string, string] => [
            id,
            optOut ? `${name} (always excluded)` : name,
          ]),
          ...gone.map((id): [string, string] => [id, `${id} (deleted)`]),
        ];
        return (
          <>
            {bind('targeted').value && (
              <CheckboxGroup
                label="Included segments"
                path="segments.include"
                hint="Their users see it too."
                options={options}
                {...bind('include')}
              />
            )}
            <CheckboxGroup
              label="Excluded segments"
              path="segments.exclude"
              hint="Their users never see it, whatever other list they are on."
              options={options}
              {...bind('exclude')}
            />
          </>
        );
      }}
    </Loaded>
  );
}
