export { ADDED_FIELDS, VERSION_GONE, pinVersion } from '../events/index.js';
export { ANALYTICS_STORES, AnalyticsModule } from './analytics.module.js';
export { ENGINE_NAMES, type EngineName } from './engines/panel-engine.js';
export { dataVersionFields } from './panels/panel-params.js';
export { parsePanelParams, toPanelQuery } from './panels/panel-query.js';
export { PANELS, PANEL_NAMES, type PanelName } from './panels/panels.js';
export { PanelService } from './panels/panel.service.js';
export type { Span } from './panels/period.js';
