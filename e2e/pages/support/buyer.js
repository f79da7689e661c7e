import { insecureSite, newTab, phone } from './browser.js';
import { newUser, seckillctl } from './stack.js';

/**
 * Returns a signed-in buyer with a phone.
 * @param {import('node:test').TestContext} t
 */
export async function newBuyer(t, locale = 'en-US') {
  const [page, user] = [await newTab(t, { ...phone, locale }), newUser()];
  const token = await seckillctl('token', user);
  return {
    page,
    user,
    token,
    visit: (/** @type {Voucher} */ sale, tab = page) => tab.goto(`${insecureSite}/drop/${sale.id}#token=${token}`),
    openWallet: (tab = page) => tab.goto(`${insecureSite}/wallet/#token=${token}`),
  };
}
