import { type Migration, createTable, primary, scheduleUpgrade, text } from './steps.js';

/** Migration 0003 gave this row to the databases that release 0.1.0 had made. */
const BEGAN_ON_FIRST_RELEASE = "SELECT 1 FROM deployment_stores WHERE name = 'data-folders'";

export const UPGRADE_JOBS: readonly Migration[] = [
  createTable(1798761719001, 'pending_upgrades', { name: primary(text(64)) }),
  scheduleUpgrade(1798761719002, 'rollups', BEGAN_ON_FIRST_RELEASE),
  scheduleUpgrade(1798761719003, 'redemptions', 'SELECT 1 FROM redemption_backfill'),
];
