import assert from 'node:assert/strict';
import { test } from 'node:test';
import { confirm, inspect, scan, sees, seesHeading, seesNo } from './support/browser.js';
import { newBuyer } from './support/buyer.js';
import { loseReplies } from './support/network.js';
import { api, edit, endToken, fromNow, newSale, orderNow, paidOrder, pay, place, redeem } from './support/stack.js';

test('wallet: has all of its buyer’s vouchers, the usable ones first, and those of a hidden sale', async (t) => {
  const { page, user, openWallet } = await newBuyer(t);
  const bought = async (/** @type {Partial<Voucher>} */ terms) => pay(await place(await newSale(terms), user));
  await bought({ title: 'For ever' });
  const soon = await bought({ title: 'This week', rules: 'Not on Sundays.', redeem_end_time: fromNow(7 * 86_400) });
  await bought({ title: 'Next month', redeem_begin_time: fromNow(30 * 86_400) });
  await redeem(await bought({ title: 'Eaten' }));
  await place(await newSale({ title: 'To be paid' }), user);
  await paidOrder({ title: 'Another buyer’s' });
  await edit({ id: soon.voucher_id }, { hidden: true });
  await openWallet();
  await sees(page, 'Ready to use');
  assert.deepEqual(await page.locator('.bought').allTextContents(), ['This week', 'For ever', 'To be paid', 'Next month', 'Eaten']);
  const first = await page.locator('.own').first().textContent();
  for (const text of [soon.redeem_code, 'Not on Sundays.', 'Valid until', '€45.00']) assert.ok(first?.includes(text), text);
  assert.equal(await scan(page), soon.redeem_code);
  await sees(page, 'You can use this code from');
  await inspect(page, 'wallet');
});

test('wallet: a refund is asked for once although its reply is lost, and its decision shows', async (t) => {
  const { page, user, openWallet } = await newBuyer(t);
  await openWallet();
  await sees(page, 'You have no vouchers yet');
  const order = await pay(await place(await newSale(), user));
  const { bodies } = await loseReplies(page, '/request-refund', 1);
  await confirm(page, 'Ask for a refund', async (dialog) => {
    await dialog.getByLabel('Reason').fill('We have moved');
    await page.keyboard.press('Enter');
    await sees(page, 'That did not work');
  });
  await seesHeading(page, 'Refund requested');
  await seesNo(page, order.redeem_code);
  const { refund_request_id: request_id, refund_reason, version } = await orderNow(order);
  assert.deepEqual([bodies.size, refund_reason, version], [1, 'We have moved', 3]);

  await api('POST', `/orders/${order.id}/resolve-refund`, { request_id, decision: 'REFUND_DECISION_DENY' });
  await sees(page, 'The shop has declined');
  await sees(page, order.redeem_code);
});

test('wallet: speaks Chinese, and forgets its vouchers when the sign-in runs out', async (t) => {
  const { page, user, token, openWallet } = await newBuyer(t, 'zh-CN');
  const order = await pay(await place(await newSale({ title: '双人火锅套餐', rules: '仅限堂食。', currency: 'CNY' }), user));
  await openWallet();
  await sees(page, '请在门店出示此券码');
  await inspect(page, 'wallet-chinese');
  await endToken(token);
  await page.getByRole('link', { name: '登录后查看券包' }).waitFor();
  await seesNo(page, order.redeem_code);
});
