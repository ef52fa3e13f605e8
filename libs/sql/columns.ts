import { Column, type ColumnOptions } from 'typeorm';

// Only types that mean the same on SQLite and MySQL. Times are epoch milliseconds, which no server zone can shift.

type Options = Pick<ColumnOptions, 'name' | 'primary' | 'nullable' | 'default'>;

export function TextColumn(length: number, options: Options = {}): PropertyDecorator {
  return Column('varchar', { length, ...options });
}

/** A safe integer. mysql2 answers BIGINT as a string, and SQLite as a number. */
export function IntegerColumn(options: Options = {}): PropertyDecorator {
  return Column('bigint', {
    ...options,
    transformer: {
      to: (value: unknown) => value,
      from: (value: string | number | null) => (value === null ? null : Number(value)),
    },
  });
}

/** Micros as decimal text, because SQLite would answer a large BIGINT rounded. */
export function MicrosColumn(): PropertyDecorator {
  return Column('varchar', {
    length: 40,
    transformer: { to: (value?: bigint) => value?.toString(), from: (value: string) => BigInt(value) },
  });
}

export function FlagColumn(options: Options = {}): PropertyDecorator {
  return Column('boolean', options);
}

/** At most 65,535 bytes on MySQL: whoever accepts the value must bound it. */
export function JsonColumn(options: Options = {}): PropertyDecorator {
  return Column('simple-json', options);
}
