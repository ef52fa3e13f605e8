import { NICENESS, lowerPriority } from '../../../../libs/runtime/priority.js';

lowerPriority(NICENESS.analytics);

export * from './tasks.js';
