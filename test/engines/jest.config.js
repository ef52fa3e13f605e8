import shared from '../../jest.config.js';

export default {
  ...shared,
  rootDir: '../..',
  testMatch: ['<rootDir>/test/engines/**/*.e2e.ts'],
  // The files share one Trino, and one of them kills its worker.
  maxWorkers: 1,
  testTimeout: 240_000,
};
