import { NICENESS, lowerProcessPriority } from '../../../../libs/runtime/priority.js';

lowerProcessPriority(NICENESS.analytics);

export * from './tasks.js';
