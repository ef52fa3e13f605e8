import type { ReactNode } from 'react';
import type { Campaign } from '../api/types';
import { ListCard } from '../lists/list-card';
import { Note } from '../ui/states';

export function AudienceCard({
  campaign,
  isEditable,
}: {
  campaign: Campaign;
  isEditable: boolean;
}): ReactNode {
  const {
    id,
    targeted,
    segments,
    audience: { users },
  } = campaign;
  return (
    <ListCard
      title="Audience"
      list={{ owner: 'campaign', id, users, isIgnored: !targeted }}
      isEditable={isEditable}
      purpose="A targeted campaign is shown only to the users on its list and in its included segments."
    >
      {targeted && users === 0 && !segments?.include.length && (
        <Note tone="warning">This campaign is targeted and its list is empty, so it reaches no one.</Note>
      )}
      {!targeted && users > 0 && (
        <Note tone="warning">
          This campaign is not targeted, so everyone sees it, whatever its list says.
        </Note>
      )}
    </ListCard>
  );
}
