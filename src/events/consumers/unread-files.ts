import { Entity, type EntityManager, Index, type SelectQueryBuilder } from 'typeorm';
import { IntegerColumn, JsonColumn, TextColumn } from '#sql';
import { type EventFile, EventFileRow } from '../files/file-rows.js';
import type { FileConsumer } from './file-consumer.js';

/** A consumer that has been offered the files older than it. Every process tells it of new ones, even one that lacks it. */
@Entity('file_consumers')
export class EnrolmentRow {
  @TextColumn(32, { primary: true }) name!: string;
  /** Its `reads`, which is a reserved word in MySQL. */
  @TextColumn(16) mode!: FileConsumer['reads'];
}

/** An event file that a consumer has yet to read. */
@Entity('unread_files')
@Index('unread_files_by_file', ['fileId'])
export class UnreadFileRow {
  @TextColumn(32, { primary: true }) consumer!: string;
  @TextColumn(36, { primary: true }) fileId!: string;
  /** The catalog version that made it due, or 0 for a file that is older than the consumer. */
  @IntegerColumn({ primary: true }) version!: number;
  @IntegerColumn() position!: number;
  /** Who waits for it, by the consumer's `subjectColumn`. Null if that is not known, or they are too many to list. */
  @JsonColumn({ nullable: true }) subjects!: string[] | null;
  /** How often it has failed alone. Above 0, it is set aside. */
  @IntegerColumn() failures!: number;
  /** When it became due, or last failed. */
  @IntegerColumn() since!: number;
}

export type UnreadFile = Readonly<UnreadFileRow> & { readonly file: EventFile };

/** A consumer's unread files, set aside or not. In further conditions, `u` is the row above and `f` the file's. */
export function unreadFiles(db: EntityManager, consumer: string): SelectQueryBuilder<UnreadFile> {
  return db
    .createQueryBuilder<UnreadFile>(UnreadFileRow, 'u')
    .innerJoinAndMapOne('u.file', EventFileRow, 'f', 'f.id = u.fileId')
    .where('u.consumer = :consumer', { consumer });
}

/** The damaged files that keep a consumer from knowing all about one subject. */
export async function damagedUnreadFiles(
  db: EntityManager,
  consumer: string,
  subject: string,
): Promise<EventFile[]> {
  const unread = await unreadFiles(db, consumer).andWhere('f.damagedAt > 0').getMany();
  return unread.filter(({ subjects }) => subjects?.includes(subject) ?? true).map(({ file }) => file);
}

export function keyOf({
  consumer,
  fileId,
  version,
}: UnreadFile): Pick<UnreadFileRow, 'consumer' | 'fileId' | 'version'> {
  return { consumer, fileId, version };
}
