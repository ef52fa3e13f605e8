import type { Migration } from './steps.js';

export const WATERMARK: readonly Migration[] = [];
