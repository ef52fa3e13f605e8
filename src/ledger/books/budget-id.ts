// A budget belongs to a campaign or to an advertiser. A campaign's budget has the campaign's id, which cannot begin with `@`.

export const BUDGET_ID_LENGTH = 129;

export function advertiserBudgetId(advertiserId: string): string {
  return `@${advertiserId}`;
}

/** Undefined for a campaign's budget. */
export function advertiserIdOf(budgetId: string): string | undefined {
  return budgetId.startsWith('@') ? budgetId.slice(1) : undefined;
}
