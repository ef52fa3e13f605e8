export { startStandIns } from './stand-ins.js';
