import type { Item } from '#aws';

/** What a store says of itself. */
export interface Inspection {
  readonly exists: boolean;
  /** The id of the deployment that it belongs to. */
  readonly mark?: string | undefined;
}

/** Some of what a store holds. */
export interface Sample {
  readonly isEmpty: boolean;
  /** Only a table has any. */
  readonly items: readonly Item[];
}

export const EMPTY: Sample = { isEmpty: true, items: [] };

/**
 * A DynamoDB table, a queue or the file storage. Each carries a mark, the id of its deployment, so that a wrong setting
 * cannot join one deployment's database to another's stores.
 */
export interface Store {
  /** The same in every deployment, such as `table:budgets`. */
  readonly name: string;
  /** As the operator knows it, such as `the DynamoDB table endcap-budgets`. */
  readonly label: string;
  readonly setting: 'ENDCAP_RESOURCE_PREFIX' | 'ENDCAP_STORAGE_URL';
  /** Nothing can replace a `lasting` store. A `replaceable` one may be made afresh, and an `optional` one be absent. */
  readonly role: 'lasting' | 'replaceable' | 'optional';
  inspect(): Promise<Inspection>;
  sample(): Promise<Sample>;
  /** Whether it holds anything but its mark. */
  holdsData(): Promise<boolean>;
  /** Creates the store if need be, and marks it unless it has a mark. */
  createAndMark(deploymentId: string): Promise<void>;
  /** Changes the mark of a store that exists. Only a restore does this. */
  replaceMark(mark: string): Promise<void>;
}
