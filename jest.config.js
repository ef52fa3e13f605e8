export default {
  roots: ['src', 'libs', 'test'],
  testMatch: ['**/*.spec.ts', '<rootDir>/test/e2e/**/*.e2e.ts', '!<rootDir>/test/upgrade/**'],
  globalTeardown: '<rootDir>/test/support/optional-inputs.ts',
  transform: { '\\.ts$': '@swc/jest' },
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^#(\\w+)$': '<rootDir>/libs/$1/index.ts',
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
  },
  // End-to-end files spend much of their time waiting on processes, so five fit on two cores.
  maxWorkers: 5,
  testTimeout: 120_000,
};
