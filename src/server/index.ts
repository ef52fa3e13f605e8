export { printOpenApi } from './openapi.js';
export { serve } from './serve.js';
