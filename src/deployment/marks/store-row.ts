import { Entity } from 'typeorm';
import { TextColumn } from '#sql';

/** Version 0.1.0 marked no table, so its tables are `unmarked` until they are checked, or `unmarked-filled` if known to hold items. */
export type StoreState = 'marked' | 'unmarked' | 'unmarked-filled';

/** A store that the deployment has had. If it is ever found empty, it has been lost. */
@Entity('deployment_stores')
export class DeploymentStoreRow {
  @TextColumn(191, { primary: true }) name!: string;
  @TextColumn(16) state!: StoreState;
  /** Of a table, at the last migration. Its restored copy has the same mark, and only this tells the two apart. */
  @TextColumn(40, { nullable: true }) prefix!: string | null;
}
