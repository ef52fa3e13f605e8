import { Entity, Index } from 'typeorm';
import { IntegerColumn, TextColumn } from '#sql';

/** Whoever pays for campaigns. It is never deleted, since statements name it. */
@Entity('advertisers')
@Index('advertisers_by_folded_id', ['foldedId'])
export class AdvertiserRow {
  @TextColumn(128, { primary: true }) id!: string;
  /** The id without letter case. It is not unique, since earlier releases took ids that differ only in that. */
  @TextColumn(512) foldedId!: string;
  @TextColumn(200) name!: string;
  /** Raised by each edit: the ETag. */
  @IntegerColumn() edition!: number;
  @IntegerColumn() createdAt!: number;
}

export type Advertiser = Readonly<AdvertiserRow>;

/** Through capitals, so that `ß` and `SS`, or the two Greek small sigmas, come out alike. */
export function foldId(id: string): string {
  return id.toUpperCase().toLowerCase().normalize('NFC');
}
