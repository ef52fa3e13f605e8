// Builds every release ahead of the upgrade tests, so that several runs of those can share the builds.
import { RELEASES, releaseFolder } from '../test/support/release.ts';

for (const commit of Object.values(RELEASES)) console.log(releaseFolder(commit));
