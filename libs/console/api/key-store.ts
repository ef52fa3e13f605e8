const ITEM = 'endcap-key';

export interface KeyState {
  readonly key: string | null;
  readonly wasRevoked: boolean;
}

// Session storage, so that the key survives a reload and goes when the tab closes.
let state: KeyState = { key: sessionStorage.getItem(ITEM), wasRevoked: false };
const listeners = new Set<() => void>();

export function readKeyState(): KeyState {
  return state;
}

export function setKey(key: string | null, { wasRevoked = false } = {}): void {
  if (key === null) sessionStorage.removeItem(ITEM);
  else sessionStorage.setItem(ITEM, key);
  state = { key, wasRevoked };
  for (const listener of listeners) listener();
}

export function onKeyChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
