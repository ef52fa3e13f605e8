import { Entity } from 'typeorm';
import { IntegerColumn, type Sql, TextColumn, insertIfAbsent } from '#sql';
import { type JournalRecord, JournalRegistry } from './journal-lock.js';

@Entity('journals')
export class JournalRecordRow {
  @TextColumn(32, { primary: true }) writer!: string;
  @IntegerColumn() generation!: number;
  @TextColumn(36) owner!: string;
}

export class SqlJournalRegistry extends JournalRegistry {
  constructor(private readonly sql: Sql) {
    super();
  }

  read(writer: string): Promise<JournalRecord> {
    return this.sql.run(async (db) => {
      await insertIfAbsent(db, JournalRecordRow, [{ writer, generation: 0, owner: '' }]);
      return db.findOneByOrFail(JournalRecordRow, { writer });
    });
  }

  async replace(writer: string, expected: Partial<JournalRecord>, next: JournalRecord): Promise<boolean> {
    return (
      (await this.sql.run((db) => db.update(JournalRecordRow, { ...expected, writer }, next))).affected === 1
    );
  }
}
