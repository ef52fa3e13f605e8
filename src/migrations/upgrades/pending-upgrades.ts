import { Entity } from 'typeorm';
import { type Sql, TextColumn } from '#sql';

/** An upgrade that has yet to end. Only a migration adds a row, so a running instance sees rows go and never come. */
@Entity('pending_upgrades')
export class PendingUpgradeRow {
  @TextColumn(64, { primary: true }) name!: string;
}

/** The upgrades that have yet to end, as this instance last read them. */
export class PendingUpgrades {
  names: readonly string[] = [];

  private constructor(private readonly sql: Sql) {}

  static async load(sql: Sql): Promise<PendingUpgrades> {
    const pending = new PendingUpgrades(sql);
    await pending.refresh();
    return pending;
  }

  has(name: string): boolean {
    return this.names.includes(name);
  }

  async refresh(): Promise<void> {
    const rows = await this.sql.run((db) => db.find(PendingUpgradeRow, { order: { name: 'ASC' } }));
    this.names = rows.map(({ name }) => name);
  }
}
