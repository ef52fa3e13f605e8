import { Entity } from 'typeorm';
import { TextColumn } from '#sql';
import type { UnmarkedState } from '../../migrations/index.js';

/** A store that the deployment has had. If it is ever found empty, it has been lost. */
@Entity('deployment_stores')
export class DeploymentStoreRow {
  @TextColumn(191, { primary: true }) name!: string;
  @TextColumn(16) state!: 'marked' | UnmarkedState;
  /** A table's prefix at the last migration. A restored copy of the table has the same mark, and only this tells the two apart. */
  @TextColumn(40, { nullable: true }) prefix!: string | null;
}
