export { AnalyticsModule } from './analytics.module.js';
export { filters } from './panels/overview-panels.js';
export { PANEL_NAMES, type PanelName, parsePanelParams, toPanelQuery } from './panels/panel-query.js';
export { toTable } from './panels/panel-results.js';
export { PanelService } from './panels/panel.service.js';
export type { Span } from './panels/period.js';
export { articles, categories } from './panels/ranked-panels.js';
export { timeseries } from './panels/timeseries-panel.js';
