import type { ReactNode } from 'react';
import type { Import } from '../api/types';
import { formatCount } from '../ui/format';
import { Values } from '../ui/layout';

const CAUSES: Record<string, string> = {
  empty: 'without an ID',
  heading: 'repeating the heading',
  decoration: 'with only a rule or a footer',
  total: 'with a table’s totals',
  hidden: 'hidden or filtered out',
  unmatched: 'without the chosen value',
  type: 'of a skipped type',
  repeated: 'repeated in the file',
  alreadyStored: 'already stored',
};

/** What was read of a file and what was not, with any `facts` of the caller's first. Empty ones are left out. */
export function Reading({ record, facts }: { record: Import; facts: Record<string, ReactNode> }): ReactNode {
  const skipped = Object.entries(record.skipped).map(
    ([cause, rows]) => `${formatCount(rows)} ${CAUSES[cause] ?? cause}`,
  );
  const all = { ...facts, 'Not read': record.columns.ignored.join(', '), 'Rows skipped': skipped.join(', ') };
  return (
    <Values look="facts" values={Object.fromEntries(Object.entries(all).filter(([, value]) => value))} />
  );
}
