/** What each part may import. docs/architecture.md draws the same arrows. */
const arrows = {
  'libs/core': [],
  'libs/client': [],
  'libs/console': ['libs/client', 'libs/core'],
  'libs/embedded': [],
  'libs/tabular': ['libs/core'],
  'libs/runtime': ['libs/core'],
  'libs/http': ['libs/runtime', 'libs/core'],
  'libs/sql': ['libs/runtime', 'libs/core'],
  'libs/aws': ['libs/runtime', 'libs/core'],
  'libs/storage': ['libs/aws', 'libs/sql', 'libs/runtime', 'libs/core'],
  'libs/catalog': ['libs/storage', 'libs/sql', 'libs/runtime', 'libs/core'],
  'libs/jobs': ['libs/storage', 'libs/aws', 'libs/sql', 'libs/runtime', 'libs/core'],
  'libs/duckdb': ['libs/storage', 'libs/runtime', 'libs/core'],
};
const libraries = Object.keys(arrows).filter((part) => !/client|console|embedded/.test(part));
/** Each module of the service may import the libraries, `access`, `audit`, `privacy`, and these. */
const modules = {
  access: [],
  audit: [],
  privacy: [],
  imports: [],
  advertisers: [],
  campaign: ['imports', 'advertisers'],
  events: ['campaign'],
  history: ['events', 'imports'],
  ledger: ['history', 'events', 'campaign', 'advertisers'],
  budget: ['ledger', 'events', 'campaign', 'advertisers'],
  serving: ['budget', 'ledger', 'events', 'campaign'],
  coupons: ['serving', 'events', 'campaign'],
  analytics: ['events', 'campaign'],
  reports: ['analytics'],
};
for (const [name, allowed] of Object.entries(modules))
  arrows[`src/${name}`] = [
    ...libraries,
    ...['access', 'audit', 'privacy', ...allowed].map((other) => `src/${other}`),
  ];
arrows['src/migrations'] = [...libraries, ...Object.keys(modules).map((name) => `src/${name}`)];
arrows['src/deployment'] = [...arrows['src/migrations'], 'libs/embedded', 'src/migrations'];
arrows['src/server'] = [...arrows['src/deployment'], 'src/deployment'];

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
      // The console takes the rules for CSV, money, search, days and hours without the libraries that the rest of the core brings.
      // Child processes and threads take their priority without the rest of the runtime.
      to: {
        path: `^${part}/`,
        pathNot: [
          `^${part}/index\\.ts$`,
          '^libs/core/(spreadsheet|money|text|time|opening-hours)\\.ts$',
          '^libs/runtime/priority\\.ts$',
        ],
      },
    })),
    {
      name: 'stock-knows-no-claim-table',
      severity: 'error',
      from: { path: '^src/coupons/stock/' },
      to: { path: '^src/coupons/claims/' },
    },
    {
      name: 'fastify-stays-at-the-edge',
      severity: 'error',
      from: {
        pathNot: [
          '^libs/http/',
          '^src/server/',
          '^src/access/(auth-hook|advertiser-isolation|caller)\\.ts$',
          '\\.controller\\.ts$',
        ],
      },
      to: { path: 'node_modules/fastify/' },
    },
    {
      name: 'client-runs-in-browsers',
      severity: 'error',
      from: { path: '^libs/client/' },
      to: { pathNot: ['^libs/client/', 'node_modules/openapi-fetch/'] },
    },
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
