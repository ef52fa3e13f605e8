import { Entity } from 'typeorm';
import { FleetSchedule } from '#runtime';
import { IntegerColumn, TextColumn } from './columns.js';
import type { Sql } from './sql.js';
import { insertIfAbsent } from './statements.js';

@Entity('task_schedules')
export class TaskScheduleRow {
  @TextColumn(191, { primary: true }) task!: string;
  @IntegerColumn() dueAt!: number;
}

export class SqlFleetSchedule extends FleetSchedule {
  constructor(private readonly sql: Sql) {
    super();
  }

  acquireRun(task: string, nowMs: number, intervalMs: number): Promise<boolean> {
    return this.sql.run(async (db) => {
      const schedule = await db.findOneBy(TaskScheduleRow, { task });
      if (schedule === null) await insertIfAbsent(db, TaskScheduleRow, [{ task, dueAt: 0 }]);
      const dueAt = schedule?.dueAt ?? 0;
      // A time further off than that was set by a clock that ran ahead, and would stall the whole fleet.
      if (dueAt > nowMs && dueAt <= nowMs + 2 * intervalMs) return false;
      const { affected } = await db.update(TaskScheduleRow, { task, dueAt }, { dueAt: nowMs + intervalMs });
      return affected === 1;
    });
  }
}
