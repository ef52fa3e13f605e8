import { randomUUID } from 'node:crypto';
import { checkSenders, isGivenUp } from '../../src/events/watermark/giving-up.js';
import { MessageNumbers } from '../../src/events/watermark/message-numbers.js';
import { newSender, withArrivals, withReport } from '../../src/events/watermark/sender.js';
import { Process } from './budget-fleet.ts';
import { callOver } from './world.ts';

export const CHECK_MS = 3000;
/** Without a backlog, SQS delivers a message and counts it within these times. The watermark's checks assume as much. */
const MAX_DELIVERY_MS = 2 * CHECK_MS;
const COUNT_LAG_MS = CHECK_MS;

/** SQS: unordered, at least once, and with counts that lag. */
export class Queue {
  messages = [];
  deadLetters = [];
  depths = { events: 0, deadLetters: 0 };
  isUnread = false;
  deadLetterRate = 0;

  constructor({ world, random }) {
    Object.assign(this, { world, random });
  }

  add(message) {
    const delayMs = this.random.chance(0.2) ? this.random.int(0, MAX_DELIVERY_MS - 1000) : 0;
    this.messages.push({ message, visibleAt: this.world.now + delayMs });
  }

  receive() {
    const { world, random } = this;
    const depths = { events: this.messages.length, deadLetters: this.deadLetters.length };
    world.after(COUNT_LAG_MS, () => (this.depths = depths));
    if (this.isUnread) return [];
    const { due = [], hidden = [] } = Object.groupBy(this.messages, ({ visibleAt }) =>
      visibleAt <= world.now ? 'due' : 'hidden',
    );
    this.messages = hidden;
    const { good = [], dead = [] } = Object.groupBy(
      due.map(({ message }) => message),
      () => (random.chance(this.deadLetterRate) ? 'dead' : 'good'),
    );
    this.deadLetters.push(...dead);
    for (const message of good) if (random.chance(0.1)) this.add(message);
    return good;
  }

  replayDeadLetters() {
    for (const message of this.deadLetters.splice(0)) this.add(message);
  }
}

/** The senders' rows, the event files and the tombstones, around the product's own rules for the watermark. */
export class EventStore {
  senders = new Map();
  files = [];
  mark = 0;
  /** Each erased user, with the mark that their tombstone waits for. */
  tombstones = new Map();
  #stored = new Set();
  #versions = new Map();
  #checks = [];

  constructor({ queue, rules, counts = () => true }) {
    Object.assign(this, { queue, rules, counts });
  }

  ingest() {
    const charges = [];
    for (const { sender, number, events } of this.queue.receive()) {
      this.change(sender, (row) => withArrivals(row, [[number, number]]));
      for (const event of events.filter(({ charge }) => !this.#stored.has(charge) && this.counts(charge))) {
        this.#stored.add(event.charge);
        charges.push({ ...event, userId: this.tombstones.has(event.userId) ? null : event.userId });
      }
    }
    if (charges.length > 0) this.files.push({ charges, isRead: false, isDamaged: false });
  }

  erase(userId) {
    this.tombstones.set(userId, ++this.mark);
    for (const charge of this.files.flatMap(({ charges }) => charges))
      if (charge.userId === userId) charge.userId = null;
  }

  dropTombstones() {
    for (const [userId, mark] of this.tombstones) if (this.hasArrived(mark)) this.tombstones.delete(userId);
  }

  hasArrived(mark) {
    return this.rules.lowestPassedMark([...this.senders.values()]) >= mark;
  }

  /** Whether the ledger has read all that was accepted before the mark. */
  hasBeenRead(mark) {
    if (!this.hasArrived(mark)) return false;
    if (!this.#versions.has(mark)) this.#versions.set(mark, this.files.length);
    return this.files.slice(0, this.#versions.get(mark)).every(({ isRead }) => isRead);
  }

  change(id, change) {
    if (this.senders.has(id)) this.senders.set(id, change(this.senders.get(id)));
  }

  join(id, journal, lastMessage) {
    this.senders.set(id, withArrivals({ ...newSender(id), journal }, [[1, lastMessage]]));
    this.#versions.clear();
    const untracked = randomUUID();
    if (lastMessage > 0) this.senders.set(untracked, newSender(untracked));
  }

  isWatched(writer) {
    return this.senders.values().some(({ journal }) => journal === writer);
  }

  /** No message is lost here, so only silent senders are ever given up. */
  checkSenders() {
    this.#checks = checkSenders(this.#checks, [...this.senders.values()], this.queue.depths);
    for (const check of this.#checks) if (isGivenUp(check)) this.senders.delete(check.sender.id);
  }
}

/** An API instance that sends numbered messages, and reports them and its leases to SQL. */
export class SendingProcess extends Process {
  id = randomUUID();
  numbers = new MessageNumbers();
  #unannounced = [];

  run() {
    super.run();
    this.simulation.events.join(this.id, this.disk.writer, 0);
    this.every(
      () => 1000,
      () => this.#report(),
    );
    return this;
  }

  callQueue(apply) {
    const { world, random, table } = this.simulation;
    return callOver(world, random, this.store.cutOff ? 1 : table.faultRate, apply);
  }

  announce(day) {
    this.#unannounced.push(day);
  }

  /** Resolves with whether all that had been accepted is now in the queue. */
  async sendCharges() {
    const { queue } = this.simulation;
    const events = [...this.disk.unsent];
    if (events.length === 0) return true;
    const send = (number) => this.callQueue(() => queue.add({ sender: this.id, number, events }));
    const isSent = await this.numbers.use(1, send).then(
      () => !this.store.dead,
      () => false,
    );
    if (isSent) this.disk.unsent = this.disk.unsent.filter((charge) => !events.includes(charge));
    return isSent;
  }

  async #report() {
    const { events, books } = this.simulation;
    const isHeard = () => !this.isUnheard && !this.store.dead;
    if (!isHeard()) return;
    for (const day of this.#unannounced.splice(0)) books.announce(day);
    if (!events.senders.has(this.id)) events.join(this.id, this.disk.writer, this.numbers.last);
    events.change(this.id, (sender) => ({ ...sender, heartbeats: sender.heartbeats + 1 }));
    const { mark } = events;
    if (!(await this.sendCharges())) return;
    const report = { mark, lastMessage: await this.numbers.lastSettled() };
    if (isHeard()) events.change(this.id, (sender) => withReport(sender, report, this.numbers.failed));
  }
}
