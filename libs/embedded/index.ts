export { type StandIns, startStandIns } from './stand-ins.js';
