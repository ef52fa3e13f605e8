const ITEM = 'endcap-key';
const SIGN_OUTS_ITEM = 'endcap-sign-outs';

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

/** How often a key or a session has ended in this tab, which tells one person's time in it from the next's. */
export function countSignOuts(): number {
  return Number(sessionStorage.getItem(SIGN_OUTS_ITEM));
}

export function setKey(key: string | null, ended?: KeyState['ended']): void {
  if (key === null) sessionStorage.setItem(SIGN_OUTS_ITEM, String(countSignOuts() + 1));
  if (key === null || key === SESSION) sessionStorage.removeItem(ITEM);
  else sessionStorage.setItem(ITEM, key);
  state = { key, ended };
  for (const listener of listeners) listener();
}

export function onKeyChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
