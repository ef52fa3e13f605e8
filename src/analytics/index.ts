export { VERSION_GONE } from '../events/index.js';
export { ANALYTICS_STORES, AnalyticsModule } from './analytics.module.js';
export { ENGINE_NAMES, type EngineName } from './engines/panel-engine.js';
export {
  PANEL_NAMES,
  type PanelName,
  dataVersionFields,
  parsePanelParams,
  toPanelQuery,
} from './panels/panel-query.js';
export { toTable } from './panels/panel-results.js';
export { PanelService } from './panels/panel.service.js';
export type { Span } from './panels/period.js';
