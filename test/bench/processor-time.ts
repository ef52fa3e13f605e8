import { readFileSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';

// Where the processor's time went, from /proc. Linux only.

const MICROSECONDS_A_TICK = 10_000;

/** Empty if the process or thread has just ended. */
function read(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** `ended` is the time of the children that have ended. */
function timesOf(path) {
  const stat = read(`${path}/stat`);
  const [user = 0, system = 0, endedUser = 0, endedSystem = 0] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15)
    .map((ticks) => Number(ticks) * MICROSECONDS_A_TICK);
  return { own: user + system, ended: endedUser + endedSystem };
}

function childName(pid) {
  const [, ...args] = read(`${pid}/cmdline`).split('\0').filter(Boolean);
  return args[0]?.endsWith('engine-main.js') ? `DuckDB ${args.at(-1)}` : basename(args[0] ?? 'child', '.js');
}

/** Microseconds so far, by the name of each of a process's threads and children. */
export function processorTimeByPart(pid) {
  const { own, ended } = timesOf(pid);
  const parts = { 'ended threads and children': own + ended };
  const add = (name, time) => (parts[name] = (parts[name] ?? 0) + time);
  for (const thread of readdirSync(`/proc/${pid}/task`)) {
    const path = `${pid}/task/${thread}`;
    const time = timesOf(path).own;
    add(Number(thread) === pid ? 'main thread' : read(`${path}/comm`).trim(), time);
    add('ended threads and children', -time);
    for (const child of read(`${path}/children`).split(' ').filter(Boolean))
      add(childName(child), timesOf(child).own);
  }
  return parts;
}

export function processorTimeOf(pid) {
  return timesOf(pid).own;
}

/** Runs `work`, and adds `time` to its result: the microseconds that each of `readParts()` took meanwhile. */
export async function withProcessorTime(readParts, work) {
  const [before, generatorBefore] = [readParts(), processorTimeOf(process.pid)];
  const result = await work();
  const time = Object.entries(readParts()).map(([name, after]) => [name, after - (before[name] ?? 0)]);
  return { ...result, time, generatorTime: processorTimeOf(process.pid) - generatorBefore };
}

/** Microseconds for each of `count` things: in all, and then for the parts that took over a hundredth. */
export function describeTime({ time, generatorTime }, count) {
  const each = (microseconds) => (microseconds / count).toFixed(1);
  const total = time.reduce((sum, [, part]) => sum + part, 0);
  const parts = time
    .filter(([, part]) => part > total / 100)
    .toSorted((a, b) => b[1] - a[1])
    .map(([name, part]) => `${name} ${each(part)}`);
  return `${each(total)} (${parts.join(', ')}), and the load generator ${each(generatorTime)}`;
}

/** The ticks of all cores so far, and those in which the host of this virtual machine ran something else. */
export function machineTicks() {
  const ticks = readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
  return { all: ticks.reduce((sum, count) => sum + count), stolen: ticks[7] };
}
