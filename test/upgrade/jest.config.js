import shared from '../../jest.config.js';

export default {
  ...shared,
  rootDir: '../..',
  testMatch: ['<rootDir>/test/upgrade/*.upgrade.ts'],
  // The files share one build of the release.
  maxWorkers: 1,
};
