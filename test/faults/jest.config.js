import shared from '../../jest.config.js';

export default {
  ...shared,
  rootDir: '../..',
  testMatch: ['<rootDir>/test/faults/**/*.e2e.ts'],
  // These files mostly wait for leases and timeouts to run out.
  maxWorkers: 4,
};
