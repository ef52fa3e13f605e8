// Loaded into each process that a test starts. Finding its 2,500 modules takes Node about a fifth of a start, so the
// processes note each answer of Node's resolver in one file, and later ones read it there.
import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { join } from 'node:path';

const root = join(import.meta.dirname, '../..');
const installedAt = statSync(join(root, 'node_modules/.package-lock.json')).mtimeMs;
// A build empties `dist`, and an install changes the name, so neither leaves a stale answer.
const file = join(root, `dist/test-resolutions-${installedAt}.tsv`);

// The last line is empty, or is still being written.
const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
const answers = new Map(lines.map((line) => line.split('\t')));

registerHooks({
  resolve(specifier, context, nextResolve) {
    const question = `${context.conditions.includes('require') ? 'require' : 'import'} ${specifier} ${context.parentURL}`;
    if (answers.has(question)) return { ...JSON.parse(answers.get(question)), shortCircuit: true };
    const resolved = nextResolve(specifier, context);
    answers.set(question, JSON.stringify({ url: resolved.url, format: resolved.format }));
    try {
      appendFileSync(file, `${question}\t${answers.get(question)}\n`);
    } catch {
      // A test may have forbidden this process to write.
    }
    return resolved;
  },
});
