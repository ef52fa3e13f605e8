// Loaded before the service, this makes it a later release: one with a field `channel` and a metric `pageViews`, each
// added by the one line that CONTRIBUTING.md asks for.
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

const ADDITIONS = {
  'events/fields/event-fields.js': ['const EVENT_FIELDS = {', "channel: dimension('channel', shortText),"],
  'analytics/panels/metrics.js': ['const METRICS = {', "pageViews: count(eventsOf('view')),"],
};

registerHooks({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context);
    const [table, line] = ADDITIONS[url.split('/dist/src/')[1]] ?? [];
    if (table === undefined) return loaded;
    return { ...loaded, source: readFileSync(new URL(url), 'utf8').replace(table, table + line) };
  },
});
