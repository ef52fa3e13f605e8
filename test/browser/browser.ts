import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { eventually } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

export const HOSTILE = '<img src=x onerror=alert(1)>';

/** The headless shell is the same engine without a browser's windows, which take a third of the processor time. */
function findChromium() {
  const onPath = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'].flatMap(
    (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const path = process.env.ENDCAP_TEST_CHROMIUM ?? onPath.find((candidate) => existsSync(candidate));
  if (path === undefined) throw new Error('Install Chromium, or set ENDCAP_TEST_CHROMIUM to its path.');
  return path;
}

/** A browser tab, with shorthands for what a person does in the console. */
class Tab {
  page;
  url;
  /** What must never happen: a script error, an alert, a breach of the policy, a request to another host. */
  faults = [];

  /** `issuer` is the one other origin that it may visit. */
  static async open(browser, url, { issuer, ...options } = {}) {
    // A zone far from the service's and the campaigns', so that a date read on the wrong clock shows.
    const page = await browser.newPage({ locale: 'en-US', timezoneId: 'America/Los_Angeles', ...options });
    const tab = Object.assign(new Tab(), { page, url });
    page.setDefaultTimeout(45_000);
    page.on('pageerror', (error) => tab.faults.push(error.message));
    page.on('dialog', (dialog) => {
      tab.faults.push(`alert: ${dialog.message()}`);
      void dialog.dismiss();
    });
    await page.route(
      ({ origin }) => origin !== url && origin !== issuer,
      (route) => {
        tab.faults.push(`request: ${route.request().url()}`);
        return route.abort();
      },
    );
    await page.exposeFunction('reportViolation', (directive) => tab.faults.push(`policy: ${directive}`));
    await page.addInitScript(
      `addEventListener('securitypolicyviolation', (event) => reportViolation(event.violatedDirective))`,
    );
    return tab;
  }

  go(route) {
    return this.page.goto(`${this.url}/console/#${route}`);
  }

  async signIn(key) {
    await this.fill({ 'API key': key });
    await this.press('Sign in');
  }

  find(role, name) {
    return this.page.getByRole(role, { name, exact: true });
  }

  field(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  async fill(values) {
    for (const [label, value] of Object.entries(values)) await this.field(label).fill(value);
  }

  async select(values) {
    for (const [label, option] of Object.entries(values))
      await this.field(label).selectOption({ label: option });
  }

  /** Browsers on Windows give a CSV file this type. */
  chooseFile(name, content) {
    return this.field('File').setInputFiles({
      name,
      mimeType: 'application/vnd.ms-excel',
      buffer: Buffer.from(content),
    });
  }

  /** The next request to `pattern` is handed to `deliver`, and then fails as a lost connection does. */
  loseNextAnswer(pattern, deliver) {
    return this.page.route(
      pattern,
      async (route) => {
        await deliver(route.request());
        await route.abort();
      },
      { times: 1 },
    );
  }

  /** The writes of `act` take effect, and all their answers are lost, until the open dialog says so. */
  async loseAnswers(act) {
    const lose = async (route) => {
      if (route.request().method() === 'GET') return route.fallback();
      await route.fetch();
      await route.abort();
    };
    await this.page.route('**/v1/**', lose);
    await act();
    await expectText(this.find('dialog').getByRole('alert'), 'cannot be reached');
    await this.page.unroute('**/v1/**', lose);
  }

  /** Presses a dialog's button, loses the answer, and presses it again. */
  async submitAcrossLostAnswer(name) {
    await this.loseAnswers(() => this.pressInDialog(name));
    await this.submit(name);
  }

  press(name) {
    return this.find('button', name).click();
  }

  pressInDialog(name) {
    return this.page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
  }

  /** Presses a dialog's button, and waits for the dialog to close. */
  async submit(name) {
    await this.pressInDialog(name);
    await this.page.getByRole('dialog').waitFor({ state: 'detached' });
  }

  async download(name, encoding = 'utf8') {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.press(name)]);
    return readFileSync(await download.path(), encoding);
  }
}

/** A service and a browser for the length of a file. Every test also fails on any of its tabs' faults. `env` may be a function. */
export function useConsole(env = {}) {
  const stack = useStack();
  const tabs = [];
  let browser;
  const site = {
    stack,
    service: undefined,
    async newTab(options) {
      tabs.push(await Tab.open(browser, site.service.url, options));
      return tabs.at(-1);
    },
    async open(route, { key } = site.service, options = {}) {
      const tab = await site.newTab(options);
      await tab.go(route);
      await tab.signIn(key);
      await tab.find('button', 'Sign out').waitFor();
      return tab;
    },
  };
  beforeAll(async () => {
    site.service = await stack.serve({ env: typeof env === 'function' ? await env() : env });
    browser = await chromium.launch({
      executablePath: findChromium(),
      args: ['--disable-gpu', '--disable-quic'],
    });
  });
  afterEach(async () => {
    const used = tabs.splice(0);
    for (const { page } of used) await page.context().close();
    const faults = used.flatMap((tab) => tab.faults);
    if (faults.length > 0) throw new Error(faults.join('\n'));
  });
  afterAll(() => browser?.close());
  return site;
}

/** Waits until the element shows the text, with each run of white space taken as one space. */
export function expectText(locator, text) {
  return eventually(async () => expect((await locator.innerText()).replace(/\s+/g, ' ')).toContain(text));
}

export function expectFocus(locator) {
  return eventually(async () =>
    expect(await locator.evaluate((element) => element.matches(':focus'))).toBe(true),
  );
}
