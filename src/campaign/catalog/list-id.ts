/** A campaign's own list has the campaign's id, which cannot begin with `@`. */
export function segmentListId(segmentId: string): string {
  return `@${segmentId}`;
}
