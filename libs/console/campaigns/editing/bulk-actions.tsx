import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId, useRef } from 'react';
import { POLL_MS } from '../../api/cache';
import { inTurn } from '../../api/client';
import type { Campaign } from '../../api/types';
import type { Versioned } from '../../api/versions';
import { useIsStaff } from '../../session/caller';
import { DialogButton, DialogForm } from '../../ui/dialog';
import { describeFailure } from '../../ui/failure-words';
import { formatCountOf } from '../../ui/format';
import { Loaded } from '../../ui/states';
import { announce } from '../../ui/toasts';
import type { Attempt } from '../../ui/use-submission';
import { type ListedCampaign, readCampaign, refreshCampaigns } from '../campaign-data';
import {
  CHANGING,
  UNCAPPED,
  archive,
  describeReach,
  isUncapped,
  pause,
  publish,
  readForPublishing,
} from './publishing';

interface BulkAction {
  readonly verb: 'Publish' | 'Pause' | 'Archive';
  readonly done: string;
  readonly consequence: string;
  readonly appliesTo: (campaign: Campaign) => boolean;
  readonly apply: (campaign: Versioned<Campaign>, isStaff: boolean, attempt: Attempt) => Promise<void>;
}

const isOpen = ({ state }: Campaign): boolean => state !== 'archived' && state !== 'ended';

const ACTIONS: readonly BulkAction[] = [
  {
    verb: 'Publish',
    done: 'published',
    consequence: 'Each is shown within its own dates, once it is approved.',
    appliesTo: (campaign) => isOpen(campaign) && !campaign.published,
    apply: publish,
  },
  {
    verb: 'Pause',
    done: 'paused',
    consequence:
      'They leave every feed at once, and their unused coupons are refused until you publish them again.',
    appliesTo: (campaign) => isOpen(campaign) && campaign.published,
    apply: pause,
  },
  {
    verb: 'Archive',
    done: 'archived',
    consequence:
      'This cannot be undone. They leave every feed, their unused coupons expire, and their IDs can never be used again. Their reports stay.',
    appliesTo: ({ state }) => state !== 'archived',
    apply: (campaign, _isStaff, attempt) => archive(campaign, attempt),
  },
];

interface BulkProps {
  readonly campaigns: readonly ListedCampaign[];
  readonly onDone: () => void;
}

/** Each button takes those of the ticked campaigns that it can change. */
export function BulkActions({ campaigns, onDone }: BulkProps): ReactNode {
  return ACTIONS.map((action) => {
    const chosen = campaigns.filter(action.appliesTo);
    const label = `${action.verb} ${formatCountOf(chosen.length, 'campaign')}`;
    return (
      chosen.length > 0 && (
        <DialogButton key={action.verb} label={label} title={`${label}?`}>
          <BulkForm action={action} campaigns={chosen} onDone={onDone} />
        </DialogButton>
      )
    );
  });
}

/** Reads the campaigns as it opens, and changes only what it has described. One that fails does not stop the others. */
function BulkForm({ action, campaigns, onDone }: BulkProps & { action: BulkAction }): ReactNode {
  const isStaff = useIsStaff();
  const isPublishing = action.verb === 'Publish';
  const query = useQuery({
    queryKey: ['bulk', useId()],
    queryFn: () =>
      inTurn.map(campaigns, async ({ id, usage }) => ({
        ...(isPublishing
          ? await readForPublishing(id, isStaff)
          : { ...(await readCampaign(id)), isChanging: false }),
        usage,
      })),
    refetchInterval: ({ state }) => state.data?.some(({ isChanging }) => isChanging) === true && POLL_MS,
    staleTime: Infinity,
    gcTime: 0,
  });
  const tried = useRef(new Map<string, 'done' | 'failed'>());
  const submit = async (attempt: Attempt): Promise<void> => {
    const left = query.data?.filter(({ id }) => tried.current.get(id) !== 'done') ?? [];
    const failures: string[] = [];
    await inTurn.map(left, async (campaign) => {
      try {
        await action.apply(campaign, isStaff, { ...attempt, mayHaveLanded: tried.current.has(campaign.id) });
        tried.current.set(campaign.id, 'done');
      } catch (error) {
        tried.current.set(campaign.id, 'failed');
        failures.push(`“${campaign.name}”: ${describeFailure(error as Error).join(' ')}`);
      }
    });
    await refreshCampaigns();
    const outcome = `${formatCountOf(campaigns.length - failures.length, 'campaign')} ${action.done}.`;
    if (failures.length > 0) throw new Error([outcome, ...failures].join(' '));
    announce(outcome);
    onDone();
  };
  return (
    <DialogForm
      submit={action.verb}
      look={action.verb === 'Archive' ? 'danger' : 'primary'}
      action={query.data && submit}
    >
      <p>{action.consequence}</p>
      <Loaded query={query} lines={2}>
        {(read) => (
          <ul className="stack">
            {read.map((campaign) => (
              <li key={campaign.id}>
                <strong>{campaign.name}</strong>
                {isPublishing && (
                  <>
                    <small>
                      {campaign.isChanging
                        ? CHANGING
                        : `For ${describeReach(campaign, isStaff, query.dataUpdatedAt)}.`}
                    </small>
                    {isUncapped(campaign, campaign.usage) && <small className="fault">{UNCAPPED}</small>}
                  </>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </DialogForm>
  );
}
