/** A holder may have this many times what it leaves free: alone, three quarters of the capacity. */
const HELD_PER_FREE = 3;

/** A capacity that callers share. Each leaves a part of what it found, so none can take it all. */
export class SharedLimit {
  private readonly held = new Map<string, number>();
  private free: number;

  constructor(capacity: number) {
    this.free = capacity;
  }

  /** False, with nothing taken, if the amount is more than the holder's share. */
  take(holder: string, amount: number): boolean {
    const held = (this.held.get(holder) ?? 0) + amount;
    if (held > HELD_PER_FREE * (this.free - amount)) return false;
    this.held.set(holder, held);
    this.free -= amount;
    return true;
  }

  release(holder: string, amount: number): void {
    const held = (this.held.get(holder) ?? 0) - amount;
    if (held === 0) this.held.delete(holder);
    else this.held.set(holder, held);
    this.free += amount;
  }
}
