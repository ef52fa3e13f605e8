export { EligibilityService } from './eligibility/eligibility.service.js';
export { SoldOutCache } from './eligibility/sold-out-cache.js';
export { SERVING_STORES, ServingModule } from './serving.module.js';
