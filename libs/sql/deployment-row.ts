import { Entity, type EntityManager } from 'typeorm';
import { IntegerColumn } from './columns.js';

/** The database's one row that names its deployment. The other stores are marked with the same id. */
@Entity('deployment')
export class DeploymentRow {
  /** Always 1, so that racing inserts make one row. */
  @IntegerColumn({ primary: true }) singleton!: number;
  @IntegerColumn() id!: number;
}

export async function deploymentId(db: EntityManager): Promise<number | undefined> {
  return (await db.findOneBy(DeploymentRow, { singleton: 1 }))?.id;
}
