import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import type { Campaign } from '../campaigns/campaign-row.js';
import { type ListSize, SegmentSnapshot } from '../segments/segment-snapshot.js';
import { listOfCampaign } from './stored-list.js';
import { VersionStore } from './version-store.js';

const MAX_REMEMBERED = 20_000;
const CHECKS_AT_ONCE = 4;

interface Verdict {
  /** The lists and versions that it is about. */
  readonly inputs: string;
  readonly checked: Promise<void>;
  excludesEveryone: boolean;
}

/** Finds the targeted campaigns whose users are all excluded. It reads list files only where sizes cannot tell. */
@Injectable()
export class ReachCheck {
  private readonly verdicts = new Map<string, Verdict>();
  private readonly inTurn = pLimit(CHECKS_AT_ONCE);

  constructor(
    private readonly segments: SegmentSnapshot,
    private readonly versions: VersionStore,
  ) {}

  /** From memory. False until `check` has shown otherwise for the lists as they are. */
  excludesEveryone(campaign: Campaign): boolean {
    const verdict = this.verdicts.get(campaign.id);
    return verdict?.excludesEveryone === true && verdict.inputs === JSON.stringify(this.listsOf(campaign));
  }

  async check(campaign: Campaign): Promise<void> {
    const lists = this.listsOf(campaign);
    const excludedAtMost = lists.excluded.reduce((sum, { users }) => sum + users, 0);
    if (lists.included.length === 0 || lists.included.some(({ users }) => users > excludedAtMost)) return;
    const inputs = JSON.stringify(lists);
    const known = this.verdicts.get(campaign.id);
    if (known?.inputs === inputs) return known.checked;
    if (this.verdicts.size >= MAX_REMEMBERED) this.verdicts.clear();
    const checked = this.inTurn(() => this.hasAnyoneLeft(lists.included, lists.excluded)).then(
      (hasAnyone) => void (verdict.excludesEveryone = !hasAnyone),
      () => void this.verdicts.delete(campaign.id),
    );
    const verdict: Verdict = { inputs, checked, excludesEveryone: false };
    this.verdicts.set(campaign.id, verdict);
    return checked;
  }

  /** Those that have users. */
  private listsOf(campaign: Campaign): Record<'included' | 'excluded', ListSize[]> {
    const { include = [], exclude = [] } = campaign.segments ?? {};
    const filled = (ids: readonly string[]): ListSize[] =>
      ids.flatMap((id) => this.segments.filledList(id) ?? []);
    const own = campaign.audienceUsers > 0 ? [listOfCampaign(campaign)] : [];
    return {
      included: campaign.targeted ? [...own, ...filled(include)] : [],
      excluded: filled([...exclude, ...this.segments.optOuts]),
    };
  }

  private async hasAnyoneLeft(
    included: readonly ListSize[],
    excluded: readonly ListSize[],
  ): Promise<boolean> {
    const layersOf = async ({ key, version }: ListSize): ReturnType<VersionStore['allLayers']> =>
      (await this.versions.layers(key, version)) ?? [];
    const exclusions = await Promise.all(excluded.map(layersOf));
    for (const list of included) {
      for await (const userIds of this.versions.members(await layersOf(list))) {
        const left = new Set(userIds);
        for (const layers of exclusions)
          for (const { userId, member } of await this.versions.linesOf(layers, [...left]))
            if (member) left.delete(userId);
        if (left.size > 0) return true;
      }
    }
    return false;
  }
}
