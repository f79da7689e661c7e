// Chromium, and the checks that hold on every page.

import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { after } from 'node:test';
import { keys, site } from './stack.js';

/** @import {BrowserContextOptions, Page} from 'playwright-core' */
/** @import {TestContext} from 'node:test' */

// An import would not look in NODE_PATH, where the Makefile puts these.
const load = createRequire(import.meta.url);
/** @type {typeof import('playwright-core')} */
const { chromium } = load('playwright-core');
/** @type {typeof import('axe-core')} */
const axe = load('axe-core');
/** @type {typeof import('jsqr').default} */
const readQr = load('jsqr');

/** The gateway under a name, where a page is no secure context and has no crypto.subtle. */
export const insecureSite = site.replace('127.0.0.1', 'shop.test');

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ['--disable-gpu', '--no-proxy-server', '--host-resolver-rules=MAP shop.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
});
after(() => browser.close());

export const phone = { viewport: { width: 375, height: 740 } };
export const desktop = { viewport: { width: 1280, height: 860 } };

/**
 * Returns a blank tab, in a browser of its own that lacks what the oldest supported ones lack. Its test fails on a
 * script's error, a breach of the content policy, a request to another host, or a secret in a URL. So it does in the
 * further tabs that page.context().newPage() opens.
 * @param {TestContext} t
 * @param {BrowserContextOptions} options
 */
export async function newTab(t, options) {
  const context = await browser.newContext({ locale: 'en-US', timezoneId: 'Europe/Berlin', ...options });
  context.setDefaultTimeout(20_000);
  await context.addInitScript(() => {
    for (const name of ['timeout', 'any']) Reflect.deleteProperty(AbortSignal, name);
  });
  /** @type {string[]} */
  const faults = [];
  context.on('weberror', (thrown) => faults.push(String(thrown.error().stack)));
  context.on('console', (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on('request', (request) => {
    const url = request
      .url()
      .replace(/^blob:.*/, site)
      .replace(insecureSite, site)
      .split('#')[0];
    const hasSecret =
      Object.values(keys).some((key) => url.includes(key)) ||
      /[A-Z2-7]{26}|[0-9A-Z]{4}(-[0-9A-Z]{4}){2}/.test(url.replace(/page_token=.*/, ''));
    if (hasSecret || !url.startsWith(site)) faults.push(`asked for ${url}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context.newPage();
}

/** @param {Page} page @param {string | RegExp} text */
export const sees = (page, text) => page.getByText(text).first().waitFor();

/** @param {Page} page @param {string | RegExp} text */
export const seesNo = (page, text) => page.getByText(text).first().waitFor({ state: 'hidden' });

/** @param {Page} page @param {string} name */
export const seesHeading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor();

/** @param {Page | import('playwright-core').Locator} within @param {string} name */
export const button = (within, name) => within.getByRole('button', { name, exact: true });

/**
 * Presses a button, and then the one of its question that agrees.
 * @param {Page} page
 * @param {string} name
 * @param {(dialog: import('playwright-core').Locator) => Promise<unknown>} answer
 */
export async function confirm(page, name, answer = async () => {}) {
  await button(page, name).click();
  const dialog = page.getByRole('dialog');
  await answer(dialog);
  await dialog.getByRole('button').last().click();
  await dialog.waitFor({ state: 'detached' });
}

/**
 * Requires that axe finds nothing, on a desktop in light and on a phone in dark, and that nothing scrolls sideways.
 * With SCREENSHOTS=DIR it saves a picture of all four pairings.
 * @param {Page} page
 * @param {string} name
 */
export async function inspect(page, name) {
  const [usual, pictures] = [page.viewportSize(), process.env.SCREENSHOTS];
  await page.evaluate(`globalThis.axe || (() => { ${axe.source} })()`);
  for (const [size, { viewport }] of Object.entries({ desktop, phone })) {
    await page.setViewportSize(viewport);
    for (const colorScheme of /** @type {const} */ (['light', 'dark'])) {
      await page.emulateMedia({ colorScheme });
      if (pictures) await page.screenshot({ path: `${pictures}/${name}-${size}-${colorScheme}.png`, fullPage: true, caret: 'initial' });
      if ((size === 'phone') !== (colorScheme === 'dark')) continue;
      /** @type {import('axe-core').AxeResults} */
      const { violations } = await page.evaluate('axe.run({preload: false, resultTypes: ["violations"]})');
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      assert.deepEqual(found, [], `${name}, ${size}: ${found}`);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= viewport.width, `${name} scrolls sideways`);
    }
  }
  if (usual) await page.setViewportSize(usual);
}

/**
 * Reads the QR code as a camera would: from the pixels on the screen.
 * @param {Page} page
 */
export async function scan(page) {
  const picture = page.getByRole('img').first();
  await picture.evaluate((/** @type {HTMLImageElement} */ image) => image.decode());
  const { pixels, width, height } = await page.evaluate(
    async (png) => {
      const bitmap = await createImageBitmap(new Blob([new Uint8Array(png)]));
      const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(bitmap.width, bitmap.height).getContext('2d'));
      canvas.drawImage(bitmap, 0, 0);
      return { pixels: canvas.getImageData(0, 0, bitmap.width, bitmap.height).data.join(), width: bitmap.width, height: bitmap.height };
    },
    [...(await picture.screenshot({ caret: 'initial' }))],
  );
  return readQr(Uint8ClampedArray.from(pixels.split(','), Number), width, height)?.data;
}
