import { type Migration, scheduleUpgrade } from './steps.js';

/** Only a campaign has a budget or claims, and its row is never deleted. */
const HAS_CAMPAIGNS = 'SELECT 1 FROM campaigns';

export const ITEM_UPGRADES: readonly Migration[] = [
  scheduleUpgrade(1798761724001, 'budget-items', HAS_CAMPAIGNS),
  scheduleUpgrade(1798761724002, 'claim-items', HAS_CAMPAIGNS),
];
