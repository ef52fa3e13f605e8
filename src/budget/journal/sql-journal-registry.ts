import { type Sql, insertIfAbsent } from '#sql';
import { JournalRow, type Sighting, declareJournalLost } from '../../events/index.js';
import { type JournalRecord, JournalRegistry, type Renewal } from './journal-stores.js';

export class SqlJournalRegistry extends JournalRegistry {
  constructor(private readonly sql: Sql) {
    super();
  }

  add(writer: string, lockMs: number | null): Promise<void> {
    const row = { writer, generation: 0, owner: '', lockMs, isLost: false, silence: null, fencedIn: null };
    return this.sql.run((db) => insertIfAbsent(db, JournalRow, [row]));
  }

  async read(writer: string): Promise<JournalRecord | undefined> {
    return (await this.sql.run((db) => db.findOneBy(JournalRow, { writer }))) ?? undefined;
  }

  async replace(
    writer: string,
    expected: Partial<Pick<Renewal, 'generation' | 'owner'>>,
    next: Renewal,
  ): Promise<boolean> {
    const where = { ...expected, writer, isLost: false };
    // A change of owner must last. A renewal that a power loss undoes only leaves the record behind its journal.
    const options = { synced: expected.owner !== next.owner };
    return (await this.sql.run((db) => db.update(JournalRow, where, next), options)).affected === 1;
  }

  async recordSilence(writer: string, silence: Sighting): Promise<void> {
    await this.sql.run((db) => db.update(JournalRow, { writer }, { silence }));
  }

  declareLost(writer: string, generation: number): Promise<boolean> {
    return this.sql.transaction((db) => declareJournalLost(db, writer, generation));
  }
}
