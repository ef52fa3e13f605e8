// Who may call each route, as docs/api.md promises it. This is written by hand, so that a wrong scope on a
// controller fails a test. `admin` may call every route, and so is named only where no other scope may.
export const NO_KEY = 'no key';
export const SCOPES = ['serve', 'manage', 'read', 'report', 'privacy', 'metrics', 'admin'];
export const PANEL_NAMES = ['summary', 'filters', 'articles', 'categories', 'campaigns', 'timeseries'];
const PANEL_ROUTES = PANEL_NAMES.map((panel) => `POST /v1/analytics/${panel}`);

export const ROUTE_SCOPES = {
  // Operations
  'GET /health/live': NO_KEY,
  'GET /health/ready': NO_KEY,
  'GET /metrics': ['metrics'],

  // Keys
  'POST /v1/keys': ['admin'],
  'GET /v1/keys': ['admin'],
  'GET /v1/keys/current': SCOPES,
  'DELETE /v1/keys/{id}': ['admin'],

  // Members
  'POST /v1/members': ['admin'],
  'GET /v1/members': ['admin'],
  'DELETE /v1/members/{id}': ['admin'],

  // Advertisers
  'POST /v1/advertisers': ['manage'],
  'GET /v1/advertisers': ['manage', 'read', 'report'],
  'GET /v1/advertisers/{id}': ['manage', 'read', 'report'],
  'PATCH /v1/advertisers/{id}': ['manage'],
  'GET /v1/advertisers/{id}/budget': ['manage', 'read'],
  'PATCH /v1/advertisers/{id}/budget': ['manage'],

  // Privacy
  'GET /v1/users/{userId}/export': ['privacy'],
  'DELETE /v1/users/{userId}': ['privacy'],
  'GET /v1/erasures/{id}': ['privacy'],

  // Changes
  'GET /v1/changes': ['manage', 'read'],

  // Campaigns
  'POST /v1/campaigns': ['manage'],
  'GET /v1/campaigns': ['manage', 'read'],
  'GET /v1/campaigns/{id}': ['manage', 'read'],
  'PATCH /v1/campaigns/{id}': ['manage'],
  'DELETE /v1/campaigns/{id}': ['manage'],
  'POST /v1/campaigns/{id}/copies': ['manage'],
  'GET /v1/campaigns/{id}/review': ['manage', 'read'],
  'POST /v1/campaigns/{id}/review': ['manage'],
  'GET /v1/placements': ['manage', 'read'],

  // Segments
  'POST /v1/segments': ['manage'],
  'GET /v1/segments': ['manage', 'read'],
  'GET /v1/segments/{id}': ['manage', 'read'],
  'PATCH /v1/segments/{id}': ['manage'],
  'DELETE /v1/segments/{id}': ['manage'],
  'POST /v1/segments/{id}/imports': ['manage'],
  'GET /v1/segments/{id}/imports': ['manage', 'read'],
  'GET /v1/segments/{id}/members': ['manage', 'read'],

  // Audiences and imports
  'POST /v1/campaigns/{id}/audience/imports': ['manage'],
  'GET /v1/campaigns/{id}/audience/imports': ['manage', 'read'],
  'GET /v1/campaigns/{id}/audience': ['manage', 'read'],
  'GET /v1/diagnostics/partitions': ['manage', 'read'],
  'GET /v1/imports/{id}': ['manage', 'read'],
  'POST /v1/imports/{id}/revert': ['manage'],

  // Budgets and spend
  'GET /v1/campaigns/{id}/budget': ['manage', 'read'],
  'PATCH /v1/campaigns/{id}/budget': ['manage'],
  'POST /v1/campaigns/{id}/budget/settlements': ['manage'],
  'POST /v1/spend': ['serve'],
  'POST /v1/spend/batch': ['serve'],
  'POST /v1/flush': ['admin'],

  // Ledger
  'GET /v1/campaigns/{id}/spends/{spendId}': ['serve', 'manage', 'read'],
  'POST /v1/campaigns/{id}/reversals': ['manage'],
  'GET /v1/campaigns/{id}/reversals': ['manage', 'read'],
  'GET /v1/campaigns/{id}/reversals/{reversalId}': ['manage', 'read'],
  'GET /v1/statement': ['manage', 'read', 'report'],
  'GET /v1/statement/csv': ['manage', 'read', 'report'],

  // Feed
  'GET /v1/users/{userId}/campaigns': ['serve', 'manage', 'read'],
  'GET /v1/users/{userId}/campaigns/{id}/explanation': ['serve', 'manage', 'read'],

  // Claims
  'POST /v1/campaigns/{id}/claims': ['serve'],
  'GET /v1/campaigns/{id}/claims': ['manage', 'read'],
  'POST /v1/campaigns/{id}/claims/{userId}/redemption': ['serve'],
  'GET /v1/campaigns/{id}/stock': ['manage', 'read'],
  'DELETE /v1/campaigns/{id}/claims/{userId}/redemption/{redemptionId}': ['serve'],
  'GET /v1/users/{userId}/claims': ['serve', 'manage', 'read'],

  // Events
  'POST /v1/events': ['serve'],
  'POST /v1/events/imports': ['manage'],
  'GET /v1/events/imports': ['manage', 'read'],
  'GET /v1/currency': ['manage', 'read', 'report'],
  'GET /v1/damaged-files': ['admin'],
  'POST /v1/damaged-files/abandon': ['admin'],
  'GET /v1/events/conflicts': ['manage', 'read'],
  'GET /v1/events/dead-letters': ['admin'],
  'POST /v1/events/dead-letters/replay': ['admin'],
  'GET /v1/users/{userId}/activity': ['serve', 'manage', 'read'],

  // Analytics
  'GET /v1/analytics/version': ['report'],
  ...Object.fromEntries(PANEL_ROUTES.map((route) => [route, ['report']])),

  // Reports
  'POST /v1/reports/queries': ['report'],
  'GET /v1/reports/queries': ['report'],
  'GET /v1/reports/queries/{queryId}': ['report'],
  'PATCH /v1/reports/queries/{queryId}': ['report'],
  'DELETE /v1/reports/queries/{queryId}': ['report'],
  'POST /v1/reports/queries/{queryId}/cancel': ['report'],
  'POST /v1/reports/queries/{queryId}/rerun': ['report'],
  'GET /v1/reports/queries/{queryId}/endpoints/{index}/csv': ['report'],
};

/** The routes that an advertiser's key may call at all. Every other one answers it 403. */
export const OPEN_TO_ADVERTISERS = [
  'GET /health/live',
  'GET /health/ready',
  'GET /v1/keys/current',
  'GET /v1/currency',
  'GET /v1/changes',
  'GET /v1/placements',
  'GET /v1/advertisers',
  'GET /v1/advertisers/{id}',
  'GET /v1/advertisers/{id}/budget',
  'POST /v1/campaigns',
  'GET /v1/campaigns',
  'GET /v1/campaigns/{id}',
  'PATCH /v1/campaigns/{id}',
  'DELETE /v1/campaigns/{id}',
  'POST /v1/campaigns/{id}/copies',
  'GET /v1/campaigns/{id}/budget',
  'PATCH /v1/campaigns/{id}/budget',
  'GET /v1/campaigns/{id}/stock',
  'GET /v1/statement',
  'GET /v1/statement/csv',
  'GET /v1/analytics/version',
  ...PANEL_ROUTES,
  'POST /v1/reports/queries',
  'GET /v1/reports/queries',
  'GET /v1/reports/queries/{queryId}',
  'PATCH /v1/reports/queries/{queryId}',
  'DELETE /v1/reports/queries/{queryId}',
  'POST /v1/reports/queries/{queryId}/cancel',
  'POST /v1/reports/queries/{queryId}/rerun',
  'GET /v1/reports/queries/{queryId}/endpoints/{index}/csv',
];
