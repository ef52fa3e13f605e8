import { chunk } from '#core';
import type { TimeRange } from '../../panels/period.js';
import type { Dialect } from '../measurement-sql.js';

/** Athena takes 1,024 characters in a parameter. This many code points fit however they are quoted or counted. */
const CODE_POINTS_PER_PARAMETER = 250;

/** The dialect of Trino and Athena, for one statement. */
export class TrinoDialect implements Dialect {
  /** The text that each `?` stands for, in the order in which they were made. */
  readonly parameters: string[] = [];
  readonly wideMicros = 'CAST(micros AS decimal(38, 0))';

  isOneOf(column: string, values: readonly string[]): string {
    return `${column} IN (${values.map((value) => this.bind(value)).join(',')})`;
  }

  /** The starts are in seconds and in one string, which keeps 10,000 of them within Athena's limits. */
  bucketOf(buckets: readonly TimeRange[]): string {
    const starts = buckets.map(({ fromMs }) => fromMs / 1000).join(',');
    return `width_bucket(at_ms / 1000, CAST(split('${starts}', ',') AS array(double))) - 1`;
  }

  private bind(value: string): string {
    const pieces = chunk(Array.from(value), CODE_POINTS_PER_PARAMETER).map((piece) => piece.join(''));
    if (pieces.length === 0) pieces.push('');
    this.parameters.push(...pieces);
    return pieces.map(() => '?').join('||');
  }
}
