import shared from '../../jest.config.js';

export default {
  ...shared,
  rootDir: '../..',
  testMatch: ['<rootDir>/test/browser/*.browser.ts'],
  // Each file runs a service and a browser, which is enough to keep two cores busy.
  maxWorkers: 1,
};
