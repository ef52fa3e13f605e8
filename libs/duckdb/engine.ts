import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { EngineOptions, Parameters, Reply, Request } from './protocol.js';

/** DuckDB keeps the memory that it has used, so an idle process is let go. */
const IDLE_MS = 60_000;

export class EngineExitError extends Error {
  constructor() {
    super('the analytics process died, perhaps for lack of memory');
  }
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof Error && error.message.startsWith('Out of Memory');
}

/** A connection of its own, with its own temporary tables. It runs one statement at a time. */
export interface Session {
  /** BIGINT and HUGEINT come back as `bigint`. Values go in `parameters`, never in `sql`. */
  query<Row extends object = object>(sql: string, parameters?: Parameters): Promise<Row[]>;
}

/** One DuckDB child process: started when needed, and again after it has died. */
export class Engine {
  private child: { readonly process: ChildProcess; readonly started: Promise<unknown> } | undefined;
  private readonly awaited = new Map<number, (reply: Reply | undefined) => void>();
  private lastSession = 0;
  private openSessions = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly name: string,
    private readonly options: EngineOptions,
  ) {}

  /** When `signal` aborts, the running statement is interrupted and rejects. */
  async withSession<Result>(
    signal: AbortSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    clearTimeout(this.idleTimer);
    const session = ++this.lastSession;
    const { process: child, started } = (this.child ??= this.start());
    const send = (request: Request): void => void child.send(request, () => undefined);
    const close = (): void => {
      send({ session, close: true });
      this.awaited.get(session)?.(undefined);
      this.awaited.delete(session);
    };
    const query = async <Row extends object>(sql: string, parameters: Parameters = {}): Promise<Row[]> => {
      signal.throwIfAborted();
      if (!child.connected) throw new EngineExitError();
      send({ session, sql, parameters });
      const reply = await new Promise<Reply | undefined>((resolve) => this.awaited.set(session, resolve));
      signal.throwIfAborted();
      if (reply === undefined) throw new EngineExitError();
      if ('error' in reply) throw new Error(reply.error.split('\n')[0]);
      return reply.rows as Row[];
    };
    this.openSessions++;
    try {
      await started;
      signal.addEventListener('abort', close);
      return await work({ query });
    } finally {
      signal.removeEventListener('abort', close);
      close();
      if (--this.openSessions === 0) this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref();
    }
  }

  stop(): void {
    this.child?.process.kill('SIGKILL');
    this.child = undefined;
  }

  private start(): NonNullable<Engine['child']> {
    const child = fork(
      new URL('./engine-main.js', import.meta.url),
      [JSON.stringify(this.options), this.name],
      {
        serialization: 'advanced',
        execArgv: [],
        // Keys and credentials are none of its business.
        env: {},
      },
    );
    child.on('message', (reply: Reply) => this.awaited.get(reply.session)?.(reply));
    const ended = once(child, 'exit')
      .catch(() => undefined)
      .then(() => {
        if (this.child?.process !== child) return;
        this.child = undefined;
        for (const resolve of this.awaited.values()) resolve(undefined);
      });
    return { process: child, started: Promise.race([once(child, 'message'), ended]) };
  }
}
