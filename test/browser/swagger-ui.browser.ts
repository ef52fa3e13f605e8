import { exampleRequests } from '../support/openapi.ts';
import { useConsole } from './browser.ts';

const site = useConsole();

// test/faults/examples.e2e.ts sends every example. These two show that it sends what the page does.
test('Swagger UI sends a made-up body and JSON Lines as the tests suppose', async () => {
  const { page } = await site.newTab();
  await page.goto(`${site.service.url}/docs`);
  for (const [operationId, mediaType] of [
    ['Claims_claim', 'application/json'],
    ['History_upload', 'application/x-ndjson'],
  ]) {
    const { path, bodies } = exampleRequests().find(({ operation }) => operation.operationId === operationId);
    const block = page.locator(`.opblock[id$="-${operationId}"]`);
    await block.locator('.opblock-summary-control').click();
    await block.getByLabel('Request content type').selectOption(mediaType);
    const [request] = await Promise.all([
      page.waitForRequest((candidate) => candidate.method() === 'POST'),
      block.locator('button.execute').click(),
    ]);
    const body = mediaType === 'application/json' ? request.postDataJSON() : request.postData();
    expect([decodeURIComponent(request.url()), body]).toEqual([site.service.url + path, bodies[mediaType]]);
  }
});
