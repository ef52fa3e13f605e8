import { Api } from '../../../support/api.ts';

const issued = {};
let listed;

export async function fill({ main }) {
  for (const [user, scopes] of [
    ['app', ['serve']],
    ['staff', ['read', 'manage']],
    ['former', ['admin']],
  ])
    issued[user] = (await main.post('/v1/keys', { user, scopes }).expect(201)).body;
  await main.delete(`/v1/keys/${issued.former.id}`).expect(204);
}

export async function enqueue({ main }) {
  listed = await main.readAll('/v1/keys', 100);
}

export function check({ main }) {
  const as = (user) => new Api(main.url, issued[user].key);

  test('keys keep their users and scopes', async () => {
    expect(await as('staff').read('/v1/keys/current')).toMatchObject({
      user: 'staff',
      scopes: ['read', 'manage'],
    });
    await as('app').get('/v1/users/u1/campaigns').expect(200);
    await as('app').get('/v1/keys').expect(403);
    expect(await main.readAll('/v1/keys', 100)).toEqual(
      expect.arrayContaining(listed.map((key) => expect.objectContaining(key))),
    );
  });

  test('a revoked key stays revoked', async () => {
    await as('former').get('/v1/keys/current').expect(401);
  });
}
