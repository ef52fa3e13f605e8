import { Api } from '../support/api.ts';
import { eventually, until } from '../support/eventually.ts';
import { advertiserAgreesOn, agreeOn, lookUp, reverse } from '../support/money.ts';
import { adEvent, chargesOf, untilReasons } from '../support/serving.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service, other;
beforeAll(async () => {
  const env = { ENDCAP_CURRENCY: 'EUR' };
  [service, other] = await Promise.all([stack.serve({ env }), stack.serve({ role: 'api', env })]);
});

const review = (id, decision, reason) => service.post(`/v1/campaigns/${id}/review`, { decision, reason });
const listed = async (query) => (await service.readAll(`/v1/campaigns?${query}`, 50)).map(({ id }) => id);

describe('advertisers', () => {
  test('one is made, renamed and listed, and a campaign that names a new one makes it', async () => {
    const { body, headers } = await service
      .post('/v1/advertisers', { id: 'Müller/Söhne', name: 'Müller' })
      .expect(201);
    expect(await service.read(headers.location)).toEqual(body);
    await service
      .post('/v1/advertisers', { id: 'Müller/Söhne', name: 'Again' })
      .expect(409, /already_exists/);
    await service
      .patch(headers.location, { name: 'Müller & Söhne' })
      .set('if-match', headers.etag)
      .expect(200);
    await service.patch(headers.location, { name: 'Stale' }).set('if-match', headers.etag).expect(412);
    await service.campaign('names-one', { advertiserId: 'named' });
    expect(await service.readAll('/v1/advertisers', 1)).toEqual(
      expect.arrayContaining([
        { ...body, name: 'Müller & Söhne' },
        expect.objectContaining({ id: 'named', name: 'named' }),
      ]),
    );
    expect(await listed('advertiserId=named')).toEqual(['names-one']);
    for (const path of ['advertisers/nobody', 'advertisers/nobody/budget', 'statement?advertiserId=nobody'])
      await service.get(`/v1/${path}`).expect(404);
  });

  test('an id that differs from another only in letter case is refused', async () => {
    await service.campaign('cased', { advertiserId: 'straße' });
    const refusal = /differs from the advertiser \\"straße\\" only in letter case/;
    await service.post('/v1/advertisers', { id: 'Straße', name: 'x' }).expect(400, refusal);
    await service
      .post('/v1/campaigns', { id: 'never', name: 'x', advertiserId: 'STRASSE' })
      .expect(400, refusal);
    await service.patch('/v1/campaigns/cased', { advertiserId: 'Straße' }).expect(400, refusal);
    await service.get('/v1/campaigns/never').expect(404);
    expect(await service.spendUntilDecided('cased', 'a', '1')).toBe('accepted');
  });

  test('a campaign’s advertiser can change until its first spend, and every instance then charges the new one', async () => {
    await service.campaign('moved', { advertiserId: 'from' });
    await until(
      () => other.feed('u1'),
      (ids) => ids.includes('moved'),
    );
    await service.patch('/v1/campaigns/moved', { advertiserId: 'to' }).expect(200);
    expect(await other.spendUntilDecided('moved', 'a', '2')).toBe('accepted');
    for (const advertiserId of ['from', 'unmade', null])
      await service.patch('/v1/campaigns/moved', { advertiserId }).expect(409, /advertiser_fixed/);
    await service.patch('/v1/campaigns/moved', { advertiserId: 'to', name: 'Same payer' }).expect(200);
    await service.get('/v1/advertisers/unmade').expect(404);
    await advertiserAgreesOn(service, 'to', '2');
    await advertiserAgreesOn(service, 'from', '0');

    await reverse(service, 'moved', 'all', ['a']);
    await advertiserAgreesOn(service, 'to', '0');
    await service.patch('/v1/campaigns/moved', { advertiserId: 'from' }).expect(409, /advertiser_fixed/);
  });

  test('a change of advertiser that died half way does not keep the campaign from spending', async () => {
    await service.campaign('stuck', { advertiserId: 'stays', budget: { total: '5' } });
    const [{ revision }] = await stack.sql("SELECT revision FROM campaigns WHERE id = 'stuck'");
    await stack.dynamo.updateItem({
      TableName: stack.name('budgets'),
      Key: { campaignId: { S: 'stuck' } },
      UpdateExpression: 'SET staleThrough = :revision ADD version :one',
      ExpressionAttributeValues: { ':revision': { N: String(revision) }, ':one': { N: '1' } },
    });
    expect(await other.spendUntilDecided('stuck', 'a', '1')).toBe('accepted');
    const [after] = await stack.sql("SELECT revision FROM campaigns WHERE id = 'stuck'");
    expect(Number(after.revision)).toBeGreaterThan(Number(revision));
  });
});

describe('the shared cap', () => {
  test('a spend must fit both caps, and is charged to both or neither', async () => {
    await service.campaign('tea', { advertiserId: 'drinks', name: 'Green tea', budget: { total: '6' } });
    await service.campaign('coffee', { advertiserId: 'drinks', price: { per: 'click', amount: '0.5' } });
    const { headers } = await service.get('/v1/advertisers/drinks/budget').expect(200);
    await service.setBalance('drinks', '10');
    await service
      .patch('/v1/advertisers/drinks/budget', { total: '99' })
      .set('if-match', headers.etag)
      .expect(412);
    await service.patch('/v1/advertisers/drinks/budget', { daily: '1' }).expect(400);

    expect(await service.spendUntilDecided('tea', 'a', '7')).toBe('budget_exhausted');
    expect(await service.spendUntilDecided('tea', 'b', '4')).toBe('accepted');
    expect(await other.spendUntilDecided('coffee', 'c', '5.6')).toBe('accepted');
    expect(await other.spendUntilDecided('tea', 'd', '1')).toBe('advertiser_budget_exhausted');
    for (const api of [service, other])
      await untilReasons(api, 'u1', 'coffee', ['advertiser_budget_exhausted']);
    expect(await service.feed('u1')).not.toContain('coffee');
    expect(await chargesOf(service, [adEvent(stack, 'click', 'coffee', 'k1')])).toEqual([
      'advertiser_budget_exhausted',
    ]);
    expect(await service.spendUntilDecided('tea', 'last', '0.4')).toBe('accepted');

    const sums = { charged: '10', reversed: '0', settled: '0', net: '10', charges: 3 };
    expect(await advertiserAgreesOn(service, 'drinks', '10')).toMatchObject({
      currency: 'EUR',
      advertisers: [{ advertiserId: 'drinks', name: 'drinks', ...sums }],
      lines: [
        { campaignName: 'coffee', charges: 1 },
        { campaignName: 'Green tea', charges: 2 },
      ],
    });
    await agreeOn(service, 'tea', '4.4');
    expect(await service.balance('drinks')).toMatchObject({ total: '10', daily: null, remaining: '0' });
    const asOf = new Date(stack.now()).toISOString();
    expect(await service.reasons('u1', 'coffee', `?asOf=${asOf}`)).toEqual(['advertiser_budget_exhausted']);

    await service.setBalance('drinks', '20');
    await untilReasons(other, 'u1', 'coffee', []);
    expect((await service.read('/v1/changes?advertiserId=drinks')).items[0]).toMatchObject({
      action: 'budget.change',
      before: { total: '10' },
      after: { total: '20' },
    });
  });

  test('repeats and reversals go back to the advertiser', async () => {
    await service.campaign('repeated', { advertiserId: 'refunded' });
    await service.setBalance('refunded', '10');
    for (const api of [service, other])
      expect(await api.spendUntilDecided('repeated', 'twice', '3')).toBe('accepted');
    expect(await service.spendUntilDecided('repeated', 'fraud', '2')).toBe('accepted');
    await lookUp(service, 'repeated', 'twice', ({ repeats }) => repeats === 1);
    await reverse(service, 'repeated', 'r', ['fraud']);
    expect((await advertiserAgreesOn(service, 'refunded', '3')).advertisers).toMatchObject([{ charges: 2 }]);
    // An instance learns of a credit at its next read of the budget.
    await eventually(async () => expect(await other.spend('repeated', 'rest', '7')).toBe('accepted'));
  });

  test('once a lower cap is answered, no instance spends past it', async () => {
    await service.campaign('lowered', { advertiserId: 'thrifty' });
    expect(await other.spendUntilDecided('lowered', 'a', '1')).toBe('accepted');
    await service.setBalance('thrifty', '1.5');
    expect(await other.spendUntilDecided('lowered', 'b', '1')).toBe('advertiser_budget_exhausted');
  });
});

describe('reviews', () => {
  test('an advertiser’s campaign is live only while it is approved', async () => {
    const brand = await service.asAdvertiser('reviewed');
    const made = await brand.campaign('own', { content: { title: 'First' }, budget: { total: '5' } });
    expect(made).toMatchObject({
      advertiserId: 'reviewed',
      review: 'pending',
      state: 'not_approved',
      delivery: 'not_approved',
    });
    expect(await service.reasons('u1', 'own')).toEqual(['not_approved']);
    expect(await service.spend('own', 'early', '1')).toBe('campaign_not_live');
    expect(await listed('advertiserId=reviewed&review=pending&state=not_approved')).toEqual(['own']);
    expect(await listed('advertiserId=reviewed&state=live')).toEqual([]);

    const seen = await service.get('/v1/campaigns/own/review').expect(200);
    expect(seen.body).toMatchObject({ before: null, after: { content: { title: 'First' } } });
    await brand.patch('/v1/campaigns/own', { content: { title: 'Swapped' } }).expect(200);
    await review('own', 'approved').set('if-match', seen.headers.etag).expect(412);
    await review('own', 'rejected', 'Too loud').expect(200);
    expect(await brand.read('/v1/campaigns/own')).toMatchObject({
      review: 'rejected',
      reviewReason: 'Too loud',
    });
    await brand.patch('/v1/campaigns/own', { content: { title: 'Quiet' } }).expect(200, /"pending"/);
    await review('own', 'approved').expect(200, /"state":"live"/);
    expect(await service.feed('u1')).toContain('own');
    await until(
      () => service.post('/v1/campaigns/own/claims', { userId: 'holder' }),
      ({ ok }) => ok,
    );

    await brand
      .patch('/v1/campaigns/own', { endAt: '2099-01-01', content: { title: 'Quiet' } })
      .expect(200, /"approved"/);
    await service.patch('/v1/campaigns/own', { placements: ['home'] }).expect(200, /"approved"/);
    const whileLive = new Date(stack.now()).toISOString();
    await brand.patch('/v1/campaigns/own', { content: { title: 'Rude' } }).expect(200, /"pending"/);
    await brand.patch('/v1/campaigns/own', { placements: ['cart'] }).expect(200);
    expect(await service.feed('u1')).not.toContain('own');
    expect(await service.read('/v1/campaigns/own/review')).toEqual({
      before: { content: { title: 'Quiet' }, placements: ['home'] },
      after: { content: { title: 'Rude' }, placements: ['cart'] },
    });
    expect(await service.spendBatch([{ id: 'late', campaignId: 'own', amount: '1', at: whileLive }])).toEqual(
      ['accepted'],
    );

    // A coupon that was claimed stays good, and shows only what was approved.
    const claims = await service.read('/v1/users/holder/claims');
    expect(claims.items).toMatchObject([{ status: 'available', campaign: { content: { title: 'Quiet' } } }]);
    expect(JSON.stringify(claims)).not.toContain('Rude');
    await service.post('/v1/campaigns/own/claims/holder/redemption', { id: 'order' }).expect(201);
  });

  test('an advertiser cannot set the shop’s terms, its own cap or a review, nor copy the shop’s work', async () => {
    const brand = await service.asAdvertiser('limited');
    await service.campaign('shops', { advertiserId: 'limited', price: { per: 'click', amount: '1' } });
    const terms = {
      price: null,
      priority: 9,
      weight: 9,
      stock: 9,
      targeted: false,
      segments: null,
      advertiserId: null,
    };
    for (const [field, value] of Object.entries(terms)) {
      await brand.post('/v1/campaigns', { name: 'x', [field]: value }).expect(403, new RegExp(field));
      await brand.patch('/v1/campaigns/shops', { [field]: value }).expect(403, new RegExp(field));
    }
    await brand.patch('/v1/advertisers/limited/budget', { total: null }).expect(403);
    await brand.post('/v1/campaigns/shops/review', { decision: 'approved' }).expect(403);
    await brand.post('/v1/campaigns/shops/reversals', { id: 'r', spendIds: ['a'] }).expect(403);
    await brand.post('/v1/campaigns/shops/copies', { name: 'Copy' }).expect(403);

    await brand.setBudget('shops', { daily: '3' });
    await brand.campaign('made');
    await review('made', 'approved').expect(200);
    await brand.post('/v1/campaigns/made/copies', { name: 'Copy' }).expect(201, /"review":"pending"/);
  });

  test('a copy is no way round a review, and a handover tells the next advertiser nothing', async () => {
    const [first, next] = [await service.asAdvertiser('giver'), await service.asAdvertiser('taker')];
    await first.campaign('handed');
    await review('handed', 'rejected', 'You owe us').expect(200);
    await service.post('/v1/campaigns/handed/copies', { name: 'Copy' }).expect(201, /"review":"pending"/);
    await service.patch('/v1/campaigns/handed', { advertiserId: 'taker' }).expect(200);
    expect(await next.read('/v1/campaigns/handed')).toMatchObject({ review: 'rejected', reviewReason: null });
    await next.post('/v1/campaigns/handed/copies', { name: 'Copy' }).expect(403);
  });

  test('an advertiser is offered the shop’s placements once they are published', async () => {
    const brand = await service.asAdvertiser('placer');
    await service.campaign('launch', { placements: ['new-page'], published: false });
    expect((await brand.read('/v1/placements')).placements).not.toContain('new-page');
    await service.patch('/v1/campaigns/launch', { published: true }).expect(200);
    expect((await brand.read('/v1/placements')).placements).toContain('new-page');
  });
});

describe('keys and members', () => {
  test('an advertiser’s key has only its scopes, and a key can expire', async () => {
    await service.post('/v1/advertisers', { id: 'keyed', name: 'Keyed' }).expect(201);
    const issue = (fields) =>
      service.post('/v1/keys', { user: 'ann', scopes: ['read'], advertiserId: 'keyed', ...fields });
    await issue({ scopes: ['read', 'serve'] }).expect(400, /scopes/);
    await issue({ scopes: ['admin'] }).expect(400, /scopes/);
    await issue({ advertiserId: 'Keyed' }).expect(400, /names no advertiser/);
    await issue({ expiresAt: '2020-01-01T00:00:00Z' }).expect(400, /future/);

    const expiresAt = new Date(stack.now() + 60_000).toISOString();
    const { body } = await issue({ expiresAt }).expect(201);
    const brand = new Api(other.url, body.key);
    expect(await brand.read('/v1/keys/current')).toMatchObject({ user: 'ann', advertiserId: 'keyed' });
    await brand.post('/v1/campaigns', { name: 'x' }).expect(403, /scope/);
    await stack.setClock(Date.parse(expiresAt));
    await eventually(() => brand.get('/v1/keys/current').expect(401));
    expect((await service.readAll('/v1/keys', 50)).map(({ id }) => id)).not.toContain(body.id);
  });

  test('members are kept by address, whatever its letter case, and only an admin sees their changes', async () => {
    const add = (email, fields) => service.post('/v1/members', { email, scopes: ['read'], ...fields });
    const { body } = await add('Bo@Shop.example').expect(201);
    await add('bo@shop.EXAMPLE').expect(409);
    await add('not an address').expect(400, /email/);
    await add('cy@shop.example', { advertiserId: 'nobody' }).expect(400);
    expect(await service.readAll('/v1/members', 1)).toEqual([{ ...body, email: 'bo@shop.example' }]);
    expect((await (await service.as('reader', 'read')).get('/v1/changes?limit=500')).text).not.toContain(
      'bo@shop',
    );
    await service.delete('/v1/members/BO@shop.example').expect(204);
    await service.delete(`/v1/members/${body.id}`).expect(404);
  });
});
