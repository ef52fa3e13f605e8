import { useEffect } from 'react';
import { useLocation, useNavigate } from 'react-router';

/**
 * Notes on the present entry of the browser's history that `mark` has happened there, once `hasHappened`. Back and a
 * reload keep the note, and a link that is followed or pasted starts without it. Answers whether the entry has it.
 */
export function useVisitMark(mark: string, hasHappened: boolean): boolean {
  const { pathname, search, state } = useLocation() as { pathname: string; search: string; state: unknown };
  const navigate = useNavigate();
  const isMarked = state === mark;
  useEffect(() => {
    if (hasHappened && !isMarked) void navigate({ pathname, search }, { replace: true, state: mark });
  }, [hasHappened, isMarked, mark, navigate, pathname, search]);
  return isMarked;
}
