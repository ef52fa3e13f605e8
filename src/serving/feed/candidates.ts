import { type Campaign, type LiveSet, segmentListId } from '../../campaign/index.js';

/** Which campaigns of a live set could reach a user, by their positions in it. */
interface AudienceIndex {
  /** 1 at each untargeted campaign. */
  readonly untargeted: Uint8Array;
  readonly byList: ReadonlyMap<string, readonly { readonly position: number }[]>;
}

const indexes = new WeakMap<LiveSet, AudienceIndex>();

/** The live campaigns that are worth judging for a user on these lists, in order. The rules would refuse the others. */
export function candidatesFor(live: LiveSet, memberships: Iterable<string>): Campaign[] {
  let index = indexes.get(live);
  if (index === undefined) indexes.set(live, (index = indexAudiences(live)));
  const isCandidate = index.untargeted.slice();
  for (const listId of memberships)
    for (const { position } of index.byList.get(listId) ?? []) isCandidate[position] = 1;
  return live.campaigns.filter((_campaign, position) => isCandidate[position] === 1);
}

function indexAudiences({ campaigns }: LiveSet): AudienceIndex {
  const uses = campaigns.flatMap(({ id, segments }, position) =>
    [id, ...(segments?.include.map(segmentListId) ?? [])].map((listId) => ({ listId, position })),
  );
  return {
    untargeted: Uint8Array.from(campaigns, ({ targeted }) => Number(!targeted)),
    byList: Map.groupBy(uses, ({ listId }) => listId),
  };
}
