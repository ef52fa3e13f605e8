// 0.2.0 left the files and items of 0.1.0 as they were, or merged them with its own.
import { AREAS, checkAreasOf, fillWith } from './areas.ts';
import { Deployment } from './deployment.ts';

const deployment = new Deployment();

beforeAll(async () => {
  await fillWith('0.1.0', deployment);
  await deployment.upgrade('0.2.0');
  await deployment.main.start();
  await Promise.all(Object.values(AREAS['0.1.0']).map((area) => area.carryOn?.(deployment)));
  await deployment.upgrade();
  await deployment.main.start();
}, 900_000);

afterAll(() => deployment.remove());

checkAreasOf('0.1.0', deployment);
