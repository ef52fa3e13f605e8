import { checkAreasOf, fillWith } from './areas.ts';
import { Deployment } from './deployment.ts';

const deployment = new Deployment();

beforeAll(async () => {
  await fillWith('0.1.0', deployment);
  await deployment.upgrade();
  await deployment.main.start();
}, 900_000);

afterAll(() => deployment.remove());

checkAreasOf('0.1.0', deployment);
