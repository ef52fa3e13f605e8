import { useEffect } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import { READERS_ZONE } from '../../ui/format';
import { type Selection, linkTo, selectionInLink } from './selection';

const ZONE_ITEM = 'endcap-time-zone';

/** The zone that was last chosen in this browser, or else the browser's own. */
export function usualZone(): string {
  const remembered = localStorage.getItem(ZONE_ITEM);
  return remembered === null || isOffset(remembered) ? READERS_ZONE : remembered;
}

/** Browsers take `+09:00` for a zone, and the service does not. */
export function isOffset(timeZone: string): boolean {
  return /^[+−-]/.test(timeZone);
}

export function rememberZone(timeZone: string): void {
  localStorage.setItem(ZONE_ITEM, timeZone);
}

export function usualSelection(): Selection {
  return selectionInLink(new URLSearchParams(), usualZone());
}

/** The selection in the address. One that is in use is given its zone, so that it shows a colleague the same days. */
export function useLinkedSelection({ isInUse }: { isInUse: boolean }): Selection {
  const navigate = useNavigate();
  const [search] = useSearchParams();
  const selection = selectionInLink(search, usualZone());
  const wholeLink = isInUse && !search.get('timeZone') ? linkTo(selection) : undefined;
  useEffect(() => {
    if (wholeLink !== undefined) void navigate(wholeLink, { replace: true });
  }, [wholeLink, search, navigate]);
  return selection;
}
