import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Empty, Loaded, ShowMore } from './states';
import { Table, type TableProps } from './table';

type PagedListProps<Row> = Omit<TableProps<Row>, 'rows'> & {
  readonly list: UseInfiniteQueryResult<Row[]>;
  readonly empty: string;
};

/** A table that grows by a page of the service's list at a time. */
export function PagedList<Row>({ list, empty, ...table }: PagedListProps<Row>): ReactNode {
  return (
    <>
      <Loaded query={list}>
        {(rows) => (rows.length === 0 ? <Empty title={empty} /> : <Table rows={rows} {...table} />)}
      </Loaded>
      <ShowMore list={list} />
    </>
  );
}
