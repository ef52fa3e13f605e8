import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { Button } from './button';
import { formatCount } from './format';

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  readonly numeric?: boolean;
}

export interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly rowKey?: (row: Row) => string;
}

/** With more, each row is a block of labelled cells in a narrow window, and wherever its figures would be cut off. */
const MOST_NARROW_COLUMNS = 3;
const NARROW_WINDOW = '(width < 52rem)';

function fitRows(box: HTMLElement): void {
  // Only a table that is laid out in columns can say how much room they need.
  box.toggleAttribute('data-blocks', false);
  box.toggleAttribute('data-blocks', matchMedia(NARROW_WINDOW).matches || box.scrollWidth > box.clientWidth);
}

export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>): ReactNode {
  const alignment = ({ numeric }: Column<Row>): string | undefined => (numeric ? 'numeric' : undefined);
  const isWide = columns.length > MOST_NARROW_COLUMNS;
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const fit = (): void => {
      if (isWide && box.current) fitRows(box.current);
    };
    fit();
    addEventListener('resize', fit);
    return () => removeEventListener('resize', fit);
  });
  return (
    <div ref={box} className={isWide ? 'table wide' : 'table'}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" className={alignment(column)}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={rowKey?.(row) ?? index}>
              {columns.map((column) => (
                <td key={column.title} data-title={column.title} className={alignment(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const PAGE_ROWS = 10;

/** `total` counts the rows that exist, of which `rows` may be only the first. `isCut` says that more may exist, uncounted. */
export function PagedTable<Row>({
  rows,
  total = rows.length,
  isCut = false,
  ...table
}: TableProps<Row> & { total?: number; isCut?: boolean }): ReactNode {
  const [wanted, setWanted] = useState(0);
  const first = wanted < rows.length ? wanted : 0;
  const end = Math.min(first + PAGE_ROWS, rows.length);
  return (
    <>
      <Table {...table} rows={rows.slice(first, end)} />
      {total > end - first && (
        <footer className="pager">
          <small role="status">
            {formatCount(first + 1)}–{formatCount(end)} of {isCut && 'the first '}
            {formatCount(total)}
            {total > rows.length && `. The table and its CSV hold the top ${formatCount(rows.length)}.`}
          </small>
          <Button look="quiet" disabled={first === 0} onClick={() => setWanted(first - PAGE_ROWS)}>
            Previous
          </Button>
          <Button look="quiet" disabled={end === rows.length} onClick={() => setWanted(end)}>
            Next
          </Button>
        </footer>
      )}
    </>
  );
}
