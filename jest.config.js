export default {
  roots: ['src', 'libs', 'test'],
  testMatch: ['**/*.spec.ts', '**/*.e2e.ts'],
  transform: { '\\.ts$': '@swc/jest' },
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^#(core|duckdb|embedded|imports|jobs|platform)$': '<rootDir>/libs/$1/index.ts',
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
  },
  // End-to-end files spend most of their time waiting on processes, so two fit on any machine.
  maxWorkers: 2,
  testTimeout: 120_000,
};
