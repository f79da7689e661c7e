// What goes wrong between a page and the gateway.

/** @import {Page} from 'playwright-core' */

/**
 * Makes every reply to this tab late, as on a crowded mobile network. Its requests take effect at once.
 * @param {Page} page
 * @param {number} latency in milliseconds
 */
export async function slowDown(page, latency = 600) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Network.enable');
  await devtools.send('Network.emulateNetworkConditions', { offline: false, latency, downloadThroughput: -1, uploadThroughput: -1 });
}

/**
 * Lets requests to this path take effect, and drops their replies until mend is called, or as many times as given.
 * @param {Page} page
 * @param {string} path in which * stands for any one part
 */
export async function loseReplies(page, path, times = Number.POSITIVE_INFINITY) {
  /** @type {Set<string | null>} */
  const bodies = new Set();
  let left = times;
  await page.route(`**${path}`, async (route) => {
    bodies.add(route.request().postData());
    if (left-- <= 0) return route.fallback();
    await route.fetch({ url: route.request().url().replace('shop.test', '127.0.0.1') });
    await route.abort();
  });
  const mend = () => {
    left = 0;
  };
  return { bodies, mend };
}

/**
 * Has the gateway refuse this tab's credential in every later request, until the function returned is called.
 * @param {Page} page
 */
export async function endSignIn(page) {
  /** @param {import('playwright-core').Route} route */
  function spoil(route) {
    const headers = route.request().headers();
    return route.fallback({ headers: headers.authorization ? { ...headers, authorization: 'Bearer run-out' } : headers });
  }
  await page.route('**/v1/**', spoil);
  return () => page.unroute('**/v1/**', spoil);
}
