import shared from '../../jest.config.js';

// What CI runs on MySQL 8 itself, which is emulated on Arm. All else that needs a server runs on MariaDB.
export default {
  ...shared,
  rootDir: '../..',
  testMatch: ['<rootDir>/test/e2e/sql*.e2e.ts', '<rootDir>/test/faults/compose.e2e.ts'],
  // The emulated server is the bottleneck.
  maxWorkers: 1,
  testTimeout: 240_000,
};
