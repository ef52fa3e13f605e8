import { Settings } from './settings.js';

const PRODUCTION = { ENDCAP_DATABASE_URL: 'mysql://user@host/endcap', ENDCAP_STORAGE_URL: 's3://bucket' };

test.each([
  [PRODUCTION, 'api', 10_000],
  [PRODUCTION, 'all', 10_000],
  [PRODUCTION, 'worker', 0],
  [{}, 'all', 0],
  [{ ...PRODUCTION, ENDCAP_DRAIN_SECONDS: '3' }, 'api', 3000],
])('only an instance behind a load balancer drains by default (%#)', (environment, role, drainMs) => {
  expect(new Settings(environment, role).drainMs).toBe(drainMs);
});

test.each([
  [{}, 6000],
  [{ ENDCAP_JOB_LEASE_SECONDS: '600' }, 6000],
  [{ ENDCAP_JOB_LEASE_SECONDS: '3' }, 3000],
])('the lease on routine work is six seconds, or a job’s if that is shorter (%#)', (environment, leaseMs) => {
  expect(new Settings(environment).briefLeaseMs).toBe(leaseMs);
});
