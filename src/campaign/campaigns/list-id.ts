/** A campaign's own list has the campaign's id, which cannot begin with `@`. */
export function segmentListId(segmentId: string): string {
  return `@${segmentId}`;
}

/** Undefined for a campaign's own list. */
export function segmentIdOf(listId: string): string | undefined {
  return listId.startsWith('@') ? listId.slice(1) : undefined;
}
