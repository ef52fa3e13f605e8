export { AUDIT_STORES, AuditModule } from './audit.module.js';
export { type Change, differences, recordChange } from './change-log.js';
export {
  type ChangeAnswer,
  type ChangeListQuery,
  changeListSchema,
  changeSchema,
  changedFieldsSchema,
} from './change-schemas.js';
export { ChangeService } from './change.service.js';
