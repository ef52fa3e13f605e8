import { type OperationSpec, declareOperation } from '#http';

export const SCOPES = ['serve', 'manage', 'read', 'report', 'privacy', 'metrics', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

/** Who may call the GET routes of campaign management. */
export const READERS: readonly Scope[] = ['manage', 'read'];

export const ADVERTISER_SCOPES: readonly Scope[] = ['manage', 'read', 'report'];

/** The ways in which a route can be open to an advertiser's key, each as the OpenAPI file words it. */
const NARROWINGS = {
  /** The answer has nothing of any advertiser or shopper, and none of the shop's figures. */
  open: 'may call it',
  /** The `:id` of its path is a campaign's. */
  'own-campaign': 'may call it for its own campaigns',
  /** The `:id` of its path is an advertiser's. */
  'own-advertiser': 'may call it for itself',
  /** It lists only the rows of its query's `advertiserId`, which is set to the caller's. */
  'own-rows': 'gets only its own',
  /** It takes `CurrentCaller`, and works within that caller's advertiser. */
  'own-work': 'may call it, within its own campaigns',
} as const;
export type Narrowing = keyof typeof NARROWINGS;

export interface AccessRule {
  /** Without it, the route is closed to advertisers. */
  readonly forAdvertisers?: Narrowing;
}

/** Declares a route's scopes and its documentation. `admin` may call every route. */
export function Operation(spec: OperationSpec<Scope> & AccessRule): MethodDecorator {
  const { description, forAdvertisers } = spec;
  if (forAdvertisers === undefined) return declareOperation(spec);
  const rule = `An advertiser's key ${NARROWINGS[forAdvertisers]}.`;
  return declareOperation({
    ...spec,
    description: description === undefined ? rule : `${description} ${rule}`,
  });
}
