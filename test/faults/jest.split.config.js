import { join } from 'node:path';
import shared from '../../jest.config.js';
import { MYSQL_URL } from '../support/optional-inputs.ts';
import { faultFilesByDatabase } from './databases.ts';

if (MYSQL_URL === undefined) throw new Error('Run this through scripts/with-mariadb.sh.');

const rootDir = join(import.meta.dirname, '../..');
const { globalTeardown, maxWorkers: _, testTimeout, ...perProject } = shared;

export default {
  rootDir,
  globalTeardown,
  // With the upgrades beside them, four keep two cores busy. More only stretch each test toward its time limits.
  maxWorkers: 4,
  testTimeout,
  projects: Object.entries(faultFilesByDatabase()).map(([database, names]) => ({
    ...perProject,
    rootDir,
    displayName: database,
    testMatch: names.map((name) => join('<rootDir>/test/faults', name)),
    setupFiles: database === 'sqlite' ? ['<rootDir>/test/faults/without-mysql.js'] : [],
  })),
};
