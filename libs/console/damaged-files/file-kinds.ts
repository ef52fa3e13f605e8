interface FileKind {
  readonly holds: string;
  readonly holdsUp: string;
  /** What giving it up costs. */
  readonly loss: string;
}

const INDEX: FileKind = {
  holds: 'Part of the event index',
  holdsUp: 'Nothing. It is made again by itself.',
  loss: 'Nothing is lost, and nothing is gained: the index is made again by itself.',
};

const KINDS_BY_FOLDER: Readonly<Record<string, FileKind>> = {
  events: {
    holds: 'Events',
    holdsUp: 'Panels over its day, late spend from that time, exports of users, and the end of erasures',
    loss: 'Its events leave analytics. Its spend stays billed, as a settlement if the ledger had not read it. Imported events come back if you import their file again.',
  },
  ledger: {
    holds: 'Charges',
    holdsUp: 'The closing of days, and look-ups and reversals of its spends',
    loss: 'The file is rebuilt from the event files. Its spends stay billed. One whose event is gone too can no longer be looked up or reversed, and a repeat of it is not credited.',
  },
  audiences: {
    holds: 'A list',
    holdsUp: 'Downloads and imports of the list, and the end of erasures',
    loss: 'The list is rebuilt from what the feed reads, and keeps its users. It loses its earlier versions, and an import under way fails. The list of a campaign that ended over a day ago, or has just been extended after that, may come back empty: upload it again.',
  },
  'shared-events': {
    holds: 'The events that an import shares with others',
    holdsUp: 'Reverts of imports of the same period',
    loss: 'Reverting an earlier import then also removes the events that this one shared with it.',
  },
};

export function kindOf(key: string): FileKind {
  return KINDS_BY_FOLDER[key.split('/')[0] ?? ''] ?? INDEX;
}
