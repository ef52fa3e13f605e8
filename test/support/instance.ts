import { Api } from './api.ts';
import { ADMIN_KEY, startEndcap } from './processes.ts';

/** One `endcap serve`. It keeps its data folder when it is started again. */
export class Instance extends Api {
  child;
  options;

  constructor(options) {
    super('');
    this.options = options;
  }

  async start(moreEnv = {}) {
    const { role = 'all', env } = this.options;
    this.child = startEndcap(['serve', '--role', role], {
      ...this.options,
      env: { PORT: '0', ENDCAP_ADMIN_KEY: ADMIN_KEY, ...env, ...moreEnv },
    });
    [, this.url] = await this.child.waitFor(/"url":"([^"]+)"/);
    return this;
  }

  stop(signal = 'SIGTERM') {
    return this.child.stop(signal);
  }

  async restart(signal = 'SIGTERM', moreEnv = {}) {
    await this.stop(signal);
    return this.start(moreEnv);
  }
}
