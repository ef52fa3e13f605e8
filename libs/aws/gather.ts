import { pause } from '#runtime';

const MIN_ITEMS_ALONE = 100;
const SHARING_GAP_MS = 20;

export type ListSender<Item> = (items: readonly Item[]) => Promise<void>;

/** Lets small lists share one call of `send`, at most one in each gap: SQS bills, and consumers work, by the message. */
export function gatherSmallLists<Item>(send: ListSender<Item>): ListSender<Item> {
  let shared: { readonly items: Item[]; readonly sent: Promise<void> } | undefined;
  let gap = Promise.resolve();
  const sendShared = (): Promise<void> => {
    const items = shared?.items ?? [];
    shared = undefined;
    gap = pause(SHARING_GAP_MS);
    return send(items);
  };
  return (items) => {
    if (items.length === 0) return Promise.resolve();
    if (items.length >= MIN_ITEMS_ALONE) return send(items);
    shared ??= { items: [], sent: gap.then(sendShared) };
    shared.items.push(...items);
    return shared.sent;
  };
}
