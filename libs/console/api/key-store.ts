const ITEM = 'endcap-key';

/** Stands for the key of a member's session, which is in a cookie that the page cannot read. */
export const SESSION = '';

export interface KeyState {
  readonly key: string | null;
  /** What the service has stopped accepting, if that is why there is no key. */
  readonly ended?: 'key' | 'session';
}

// Session storage, so that the key survives a reload and goes when the tab closes.
let state: KeyState = { key: sessionStorage.getItem(ITEM) };
const listeners = new Set<() => void>();

export function readKeyState(): KeyState {
  return state;
}

export function setKey(key: string | null, ended?: KeyState['ended']): void {
  if (key === null || key === SESSION) sessionStorage.removeItem(ITEM);
  else sessionStorage.setItem(ITEM, key);
  state = { key, ended };
  for (const listener of listeners) listener();
}

export function onKeyChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
