import 'reflect-metadata';
import { createProgram } from './cli/program.js';
import { reportFailure } from './cli/report-failure.js';

await createProgram().parseAsync().catch(reportFailure);
// Stores that are out of reach can leave sockets and timers behind. What was printed is sent first.
process.stdout.write('', () => process.exit());
