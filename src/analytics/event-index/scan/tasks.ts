// What a scanner process can be asked to do. It loads nothing from outside this folder, so that it starts at once.
export { findHashes, findUnused } from './dictionary-scans.js';
export { countDistinct } from './distinct.js';
export { pack } from './pack.js';
export { sum } from './sum.js';
