export { EligibilityService } from './eligibility/eligibility.service.js';
export { SoldOutCache } from './eligibility/sold-out-cache.js';
export { ImpressionPublisher } from './frequency/impression-publisher.js';
export { SERVING_STORES, ServingModule } from './serving.module.js';
