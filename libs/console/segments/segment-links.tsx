import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useSegments } from './segment-data';

/** One that has been deleted shows as its id. */
export function SegmentLinks({ ids }: { ids: readonly string[] }): ReactNode {
  const { data: segments } = useSegments();
  return ids.map((id, index) => {
    const name = segments?.find((segment) => segment.id === id)?.name;
    return (
      <Fragment key={id}>
        {index > 0 && ', '}
        {name === undefined ? id : <Link to={`/segments/${id}`}>{name}</Link>}
      </Fragment>
    );
  });
}
