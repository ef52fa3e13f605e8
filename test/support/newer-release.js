// Loaded before the service, this makes it a later release: one with a field `channel` and a metric `pageViews`, each
// added by the one line that CONTRIBUTING.md asks for.
import { registerHooks } from 'node:module';

const ADDITIONS = {
  'events/fields/event-fields.js': ['const EVENT_FIELDS = {', "channel: dimension('channel', shortText),"],
  'analytics/panels/metrics.js': ['const METRICS = {', "pageViews: count(eventsOf('view')),"],
};

registerHooks({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context);
    const [table, line] = ADDITIONS[url.split('/dist/src/')[1]] ?? [];
    return table ? { ...loaded, source: String(loaded.source).replace(table, table + line) } : loaded;
  },
});
