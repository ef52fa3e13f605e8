import type { Server } from 'node:http';

export interface StandInServer {
  readonly server: Server;
  readonly close: () => Promise<void>;
}
