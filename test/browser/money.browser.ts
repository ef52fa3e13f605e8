import { until } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { HOSTILE, expectText, useConsole } from './browser.ts';

const site = useConsole();

test('a spend is found and reversed, and the statement shows and downloads both', async () => {
  const { service } = site;
  await service.campaign('billed', { advertiserId: 'acme' });
  await service.spendBatch(['a', 'b'].map((id) => ({ id, campaignId: 'billed', amount: '12.5' })));
  await agreeOn(service, 'billed', '25');
  const tab = await site.open('/campaigns/billed');
  await tab.fill({ 'Spend ID': 'a' });
  await tab.press('Find spend');
  await expectText(tab.find('region', 'Spends'), 'a was charged 12.50');
  await tab.press('Reverse spends');
  await tab.fill({ 'Spend IDs': 'a\n\n a ', Reason: HOSTILE });
  await tab.submitAcrossLostAnswer('Reverse 2 spends');
  await expectText(tab.find('table', 'Reversals'), `${HOSTILE} 1 reversed, 1 already reversed`);
  await expectText(tab.find('region', 'Spends'), 'and has been reversed');
  expect((await service.read('/v1/campaigns/billed/reversals')).items).toHaveLength(1);

  await tab.find('region', 'Spends').getByRole('link', { name: 'Statement' }).click();
  await expectText(tab.find('table', 'Statement'), 'billed acme 2 25.00 12.50 0.00 12.50');
  await expectText(tab.find('table', 'Advertisers’ sums'), 'acme 2 25.00 12.50 0.00 12.50');
  expect(await tab.download('Download sums')).toContain('acme,acme,25,12.5,0,12.5,2');
  await expectText(tab.find('region', 'Sums'), 'May still change');
  const served = await service.get('/v1/statement/csv?campaignId=billed').expect(200);
  expect(served.text).toContain('billed,acme,25,12.5,0,12.5');
  await service.spendBatch([{ id: 'later', campaignId: 'billed', amount: '1' }]);
  await agreeOn(service, 'billed', '13.5');
  expect(await tab.download('Download CSV')).toBe(served.text);
  await tab.fill({ 'First day': '2020-01-01', 'Last day': '2020-01-31' });
  await tab.press('Show');
  await expectText(tab.find('main'), 'Final Lines Nothing was charged');
});

test('a budget that a colleague has changed meanwhile is not overwritten', async () => {
  await site.service.campaign('shared', { budget: { total: '100' } });
  const tab = await site.open('/campaigns/shared');
  await tab.press('Set budget');
  await site.service.setBudget('shared', { total: '500' });
  await tab.fill({ 'Total cap': '2000' });
  await tab.pressInDialog('Save');
  await expectText(tab.page.getByRole('dialog').getByRole('alert'), 'changed');
  expect((await site.service.budget('shared')).total).toBe('500');
});

/** Kills an instance that holds a lease of a new campaign, and answers how much is then unconfirmed. */
async function strandLease(campaignId, durability) {
  const { service, stack } = site;
  await service.campaign(campaignId, { budget: { total: '100' } });
  const lost = await stack.serve({
    role: 'api',
    env: { ENDCAP_FLUSH_SECONDS: '2', ENDCAP_SPEND_DURABILITY: durability },
  });
  await lost.spendUntilDecided(campaignId, 'a', '1');
  await lost.stop('SIGKILL');
  const { unconfirmed } = await until(
    () => service.budget(campaignId),
    (budget) => budget.unconfirmed !== '0',
  );
  return unconfirmed;
}

test('unconfirmed money is settled from the campaign’s page', async () => {
  const { service } = site;
  const unconfirmed = await strandLease('stranded', 'disk');
  const tab = await site.open('/campaigns/stranded');
  await tab.press('Settle');
  await service
    .post('/v1/campaigns/stranded/budget/settlements', { action: 'release', unconfirmed: '0.000001' })
    .expect(412);
  await tab.submitAcrossLostAnswer('Settle');
  await agreeOn(service, 'stranded', unconfirmed);
});

test('money that will settle by itself says so, and asks for nothing', async () => {
  await strandLease('passing', 'queue');
  const tab = await site.open('/campaigns/passing');
  await expectText(tab.find('region', 'Budget'), 'It will settle by itself');
  expect(await tab.page.getByRole('button', { name: 'Settle' }).count()).toBe(0);
});

test('a long amount stays on one line, within the page', async () => {
  await site.service.campaign('large');
  await site.service.spendUntilDecided('large', 'a', '12345678');
  await agreeOn(site.service, 'large', '12345678');
  const tab = await site.open('/campaigns?q=large');
  const linesOf = (elements) =>
    elements.map((element) => {
      const range = element.ownerDocument.createRange();
      range.selectNodeContents(element);
      return range.getClientRects().length;
    });
  for (const route of ['/campaigns?q=large', '/statement?campaignId=large']) {
    await tab.go(route);
    await expectText(
      tab.find('table', route.startsWith('/statement') ? 'Statement' : 'Campaigns'),
      '12,345,678.00',
    );
    for (const width of [1160, 360]) {
      await tab.page.setViewportSize({ width, height: 800 });
      const lines = await tab.page.getByText('12,345,678.00', { exact: true }).evaluateAll(linesOf);
      expect(new Set(lines)).toEqual(new Set([1]));
      expect(await tab.page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    }
  }
});
