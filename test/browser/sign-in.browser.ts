import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { listen } from '../support/proxies.ts';
import { expectText, useConsole } from './browser.ts';

const CLIENT = { client_id: 'endcap', client_secret: 'a secret, with punctuation & spaces' };

/** The provider's own pages load fonts from elsewhere, so this server has a plain one. It also plays a hostile site. */
const server = createServer((request, response) => void answer(request, response));
let provider, issuer;
let isDown = false;
/** The parameters of each request for authorization. */
const authorizations = [];

async function answer(request, response) {
  const { pathname, searchParams } = new URL(request.url, issuer);
  const page = (html) => response.setHeader('content-type', 'text/html').end(html);
  if (isDown) return request.socket.destroy();
  if (pathname === '/hostile') return page('<h1>Hostile</h1>');
  if (pathname === '/auth') authorizations.push(Object.fromEntries(searchParams));
  if (!pathname.startsWith('/interaction/')) return provider.callback()(request, response);
  const accountId = searchParams.get('account');
  if (accountId === null)
    return page('<form><label>Account <input name="account"></label><button>Go on</button></form>');
  const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
  grant.addOIDCScope('openid email');
  return provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

const site = useConsole(async () => {
  // Under another name than the service, so that the browser takes them for two sites.
  issuer = `http://localhost:${await listen(server)}`;
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), 'close');
  const publicUrl = `http://127.0.0.1:${port}`;
  provider = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [`${publicUrl}/auth/callback`] }],
    claims: { email: ['email', 'email_verified'] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    findAccount: (_context, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: sub, email_verified: !sub.startsWith('unverified') }),
    }),
  });
  return {
    PORT: String(port),
    ENDCAP_OIDC_ISSUER: issuer,
    ENDCAP_OIDC_CLIENT_ID: CLIENT.client_id,
    ENDCAP_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    ENDCAP_PUBLIC_URL: publicUrl,
  };
});
afterEach(() => void (isDown = false));
afterAll(() => server.close().closeAllConnections());

const addMember = (email, fields) =>
  site.service.post('/v1/members', { email, scopes: ['manage'], ...fields }).expect(201);

async function signInAs(account, route = '/campaigns') {
  const tab = await site.newTab({ issuer });
  await tab.go(route);
  await tab.find('link', 'Sign in with your account').click();
  await tab.fill({ Account: account });
  await tab.press('Go on');
  await tab.page.waitForURL(/\/console\//);
  return tab;
}

const sessionOf = async (tab) =>
  (await tab.page.context().cookies(site.service.url)).find(({ name }) => name === 'endcap-session');
const withCookie = ({ name, value }, path, init) =>
  fetch(site.service.url + path, { ...init, headers: { cookie: `${name}=${value}`, ...init?.headers } });

test('a member signs in, comes back to the page asked for, is the actor of their changes, and signs out', async () => {
  const admin = await site.open('/members');
  await admin.press('Add member');
  await admin.fill({ 'Email address': 'Ann@Shop.example' });
  await admin.page.getByRole('checkbox', { name: 'manage:' }).check();
  await admin.submit('Add');
  await expectText(admin.find('table', 'Members'), 'ann@shop.example The shop manage');

  const tab = await signInAs('ANN@shop.example', '/segments');
  await tab.press('New segment');
  await tab.fill({ Name: 'Gold', ID: 'gold' });
  await tab.submit('Create');
  await expectText(tab.find('region', 'Changes'), 'ann@shop.example Created the segment');
  expect(authorizations.at(-1)).toMatchObject({ response_type: 'code', code_challenge_method: 'S256' });

  const cookie = await sessionOf(tab);
  expect(cookie).toMatchObject({ httpOnly: true, sameSite: 'Strict' });
  expect(await tab.page.evaluate('document.cookie + sessionStorage.length')).toBe('0');
  expect(
    site.service.child.output + JSON.stringify(await site.stack.sql('SELECT * FROM api_keys')),
  ).not.toContain(cookie.value);
  expect((await site.service.readAll('/v1/keys', 50)).map(({ user }) => user)).not.toContain(
    'ann@shop.example',
  );

  isDown = true;
  await tab.page.reload();
  await tab.press('Sign out');
  await expectText(tab.find('main'), 'Sign in to Endcap');
  expect((await withCookie(cookie, '/v1/keys/current')).status).toBe(401);
});

test.each([
  ['an unknown address', 'stranger@shop.example', 'has not been given access'],
  ['an unverified address', 'unverified@shop.example', 'no verified email address'],
])('%s is not let in', async (_name, account, words) => {
  if (account.startsWith('unverified')) await addMember(account);
  const tab = await signInAs(account);
  await expectText(tab.find('alert'), words);
  expect(await sessionOf(tab)).toBeUndefined();
  expect(tab.page.url()).toBe(`${site.service.url}/console/#/campaigns`);
});

test('a member who is removed loses access, also after being added again', async () => {
  await site.service.post('/v1/advertisers', { id: 'acme', name: 'Acme' }).expect(201);
  await addMember('bo@acme.example', { advertiserId: 'acme' });
  const tab = await signInAs('bo@acme.example');
  await expectText(tab.find('navigation', 'Screens'), 'Campaigns Statement Account');
  const cookie = await sessionOf(tab);

  const admin = await site.open('/advertisers/acme');
  await admin.press('Remove bo@acme.example');
  await admin.submit('Remove');
  await addMember('bo@acme.example', { advertiserId: 'acme' });
  expect((await withCookie(cookie, '/v1/campaigns')).status).toBe(401);
  await tab.page.evaluate("location.hash = '/statement'");
  await expectText(tab.find('main'), 'Your session has ended');
});

test('while the provider is down, the page says so and a key still signs in', async () => {
  isDown = true;
  const tab = await site.newTab({ issuer });
  await tab.go('/campaigns');
  await tab.find('link', 'Sign in with your account').click();
  await expectText(tab.find('alert'), 'sign-in service cannot be reached');
  await tab.signIn(site.service.key);
  await tab.find('button', 'Sign out').waitFor();
});

test('another site cannot use a session, nor finish a sign-in that the browser did not begin', async () => {
  const { url } = site.service;
  await addMember('cy@shop.example');
  const tab = await signInAs('cy@shop.example');
  await tab.find('button', 'Sign out').waitFor();
  const cookie = await sessionOf(tab);
  const create = (headers) =>
    withCookie(cookie, '/v1/campaigns', {
      method: 'POST',
      body: '{"name":"Made"}',
      headers: { 'content-type': 'application/json', ...headers },
    });
  for (const headers of [
    {},
    { origin: issuer },
    { origin: 'null' },
    { origin: url, 'sec-fetch-site': 'same-site' },
  ])
    expect((await create(headers)).status).toBe(403);
  expect((await create({ origin: url })).status).toBe(201);

  // Another port is the same site, so the browser does send the cookie.
  const neighbour = issuer.replace('localhost', '127.0.0.1');
  await tab.page.unrouteAll();
  for (const origin of [issuer, neighbour]) {
    await tab.page.goto(`${origin}/hostile`);
    const answered = tab.page.waitForResponse(`${url}/auth/sign-out`);
    await tab.page.evaluate(
      `fetch('${url}/auth/sign-out', { method: 'POST', mode: 'no-cors', credentials: 'include' }).catch(() => {})`,
    );
    await answered;
    expect((await withCookie(cookie, '/v1/keys/current')).status).toBe(200);
  }

  const forged = await fetch(`${url}/auth/callback?code=stolen&state=guessed`, { redirect: 'manual' });
  expect(forged.headers.get('location')).toBe(`${url}/console/?sign-in=failed`);
  expect(forged.headers.getSetCookie().join()).not.toContain('endcap-session');
});
