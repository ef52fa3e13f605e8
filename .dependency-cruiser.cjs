/** What each part may import. docs/architecture.md draws the same arrows. */
const arrows = {
  'libs/core': [],
  'libs/console': [],
  'libs/embedded': [],
  'libs/platform': ['libs/core'],
  'libs/duckdb': ['libs/platform', 'libs/core'],
  'libs/jobs': ['libs/platform', 'libs/core'],
  'libs/imports': ['libs/jobs', 'libs/platform', 'libs/core'],
};
const libraries = ['libs/imports', 'libs/jobs', 'libs/duckdb', 'libs/platform', 'libs/core'];
Object.assign(arrows, {
  'src/access': ['libs/platform', 'libs/core'],
  'src/migrations': ['libs/platform'],
  'src/campaign': libraries,
  'src/analytics': libraries,
  'src/reports': ['src/analytics', ...libraries],
  'src/budget': ['src/campaign', 'src/analytics', ...libraries],
  'src/delivery': ['src/budget', 'src/campaign', 'src/analytics', ...libraries],
});

module.exports = {
  forbidden: [
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true } },
    ...Object.entries(arrows).map(([part, allowed]) => ({
      name: `arrows-from-${part}`,
      severity: 'error',
      from: { path: `^${part}/` },
      to: { path: '^(src|libs)/', pathNot: `^(${[part, ...allowed].join('|')})/` },
    })),
    ...Object.keys(arrows).map((part) => ({
      name: `enter-${part}-by-its-index`,
      severity: 'error',
      from: { pathNot: `^${part}/` },
      to: { path: `^${part}/`, pathNot: `^${part}/index\\.ts$` },
    })),
    {
      name: 'core-is-pure',
      severity: 'error',
      from: { path: '^libs/core/' },
      to: { pathNot: ['^libs/core/', 'node_modules/(zod|temporal-polyfill)/'] },
    },
  ],
  options: {
    exclude: '\\.spec\\.ts$',
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'node', 'types', 'default'],
    },
  },
};
