import { appendFileSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './eventually.ts';
import { ADMIN_KEY, Child, ROOT, scratchFolder } from './processes.ts';
import { Api } from './api.ts';

const MIB = 2 ** 20;

/** A small tmpfs, in a mount namespace of its own, which leaves nothing mounted however the test ends. */
export class Volume {
  /** Where programs that run on the volume find it. */
  mountPoint = scratchFolder();
  #holder;
  #children = [];

  async mount(megabytes) {
    const hold = `mount -t tmpfs -o size=${megabytes}m tmpfs "$0" && echo mounted && exec tail --pid=${process.pid} -f /dev/null`;
    this.#holder = new Child('unshare', ['--map-root-user', '--mount', 'sh', '-c', hold, this.mountPoint]);
    await this.#holder.waitFor(/mounted/);
    return this;
  }

  /** Where the test finds a file of the volume. */
  path(...names) {
    return join(`/proc/${this.#holder.process.pid}/root`, this.mountPoint, ...names);
  }

  get freeMegabytes() {
    const { bavail, bsize } = statfsSync(this.path());
    return (bavail * bsize) / MIB;
  }

  /** Takes the free space, as another program might. */
  fill(leftMegabytes = 0) {
    const bytes = (this.freeMegabytes - leftMegabytes) * MIB;
    try {
      appendFileSync(this.path('filler'), Buffer.alloc(leftMegabytes === 0 ? bytes + MIB : bytes));
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
  }

  makeRoom() {
    rmSync(this.path('filler'), { force: true });
  }

  /** Starts `endcap serve`, with its data folder and its log on the volume. */
  async serve(env = {}) {
    writeFileSync(this.path('log'), '');
    const command = [process.execPath, join(ROOT, 'bin/endcap.js'), 'serve'];
    const child = new Child(
      'nsenter',
      [`--target=${this.#holder.process.pid}`, '--user', '--mount', '--preserve-credentials'].concat(
        'sh',
        '-c',
        'exec "$@" >> "$0/log"',
        this.mountPoint,
        command,
      ),
      {
        env: {
          ENDCAP_DATA_DIR: join(this.mountPoint, 'data'),
          ENDCAP_ADMIN_KEY: ADMIN_KEY,
          ENDCAP_FLUSH_SECONDS: '1',
          ENDCAP_JOB_LEASE_SECONDS: '3',
          PORT: '0',
          ...env,
        },
      },
    );
    this.#children.push(child);
    const url = await eventually(() => (child.exited ? undefined : /"url":"([^"]+)"/.exec(this.log)[1]));
    if (url === undefined) throw new Error(`It did not start:\n${child.output}`);
    return Object.assign(new Api(url), { child });
  }

  get log() {
    return readFileSync(this.path('log'), 'utf8');
  }

  async unmount() {
    await Promise.all([...this.#children, this.#holder].map((child) => child.stop('SIGKILL')));
    rmSync(this.mountPoint, { recursive: true });
  }
}
