import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, inspect, newTab, phone, sees, seesHeading } from './support/browser.js';
import { loseReplies } from './support/network.js';
import { api, fromNow, keys, orderNow, paidOrder, site } from './support/stack.js';

/** @param {import('node:test').TestContext} t */
async function openTill(t, locale = 'en-US') {
  const page = await newTab(t, { ...phone, locale });
  await page.goto(`${site}/till/#key=${keys.till}`);
  await page.getByRole('textbox').waitFor();
  return page;
}

test('till: a code is shown, redeemed by keyboard, and then refused', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder({ max_quantity: 3 }, 2)];
  await page.keyboard.type(` ${order.redeem_code.toLowerCase().replaceAll('-', ' ')}\n`);
  await seesHeading(page, 'Not used yet');
  await sees(page, 'Brunch for two × 2');
  await sees(page, '€90.00');
  await button(page, 'Redeem').click({ trial: true });
  await inspect(page, 'till-unused');
  assert.equal((await orderNow(order)).status, 'ORDER_STATUS_PAID');

  await page.keyboard.press('Enter');
  await seesHeading(page, 'Valid');
  await inspect(page, 'till-valid');
  await page.keyboard.type(`${order.redeem_code}\n`);
  await seesHeading(page, 'Already used');
  await sees(page, /It was redeemed \w+ \d+, \d{4}, \d\d:\d\d/);
  await inspect(page, 'till-used');
});

test('till: a scanner’s second Enter redeems nothing', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder()];
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.keyboard.type(`${order.redeem_code}\n`);
  await seesHeading(page, 'Not used yet');
  await page.keyboard.press('Enter');
  assert.equal(await page.locator('h2').textContent(), 'Not used yet');
});

test('till: each refusal names its cause, whatever the device’s clock says', async (t) => {
  const page = await openTill(t);
  await page.clock.setSystemTime(Date.now() + 86_400_000);
  await page.getByRole('checkbox').check();
  const refunded = await paidOrder();
  await api('POST', `/orders/${refunded.id}/refund`, { request_id: 'chargeback' });
  for (const [code, verdict] of [
    [(await paidOrder({ shop_id: '2' })).redeem_code, 'Another shop’s'],
    [(await paidOrder({ redeem_begin_time: fromNow(3600) })).redeem_code, 'Not valid yet'],
    [(await paidOrder({ begin_time: fromNow(-60), redeem_end_time: fromNow(-30) })).redeem_code, 'No longer valid'],
    [refunded.redeem_code, 'Refunded'],
    ['0000-0000-0000', 'Unknown code'],
    ['12345', 'Not a code'],
    [(await paidOrder({ redeem_end_time: fromNow(3600) })).redeem_code, 'Valid'],
  ]) {
    await page.keyboard.type(`${code}\n`);
    await seesHeading(page, verdict);
  }
});

test('till: a lost reply is not "valid" until the same request is answered, even after a reload', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder()];
  const { bodies, mend } = await loseReplies(page, '/v1/redeem');
  await page.keyboard.type(`${order.redeem_code}\n`);
  await button(page, 'Redeem').click();
  await seesHeading(page, 'Not confirmed');
  assert.equal((await orderNow(order)).status, 'ORDER_STATUS_REDEEMED');
  await page.keyboard.type('NEXT-CODE\n');
  await sees(page, 'NEXT-CODE was not checked');
  await inspect(page, 'till-unconfirmed');

  await page.reload();
  await seesHeading(page, 'Not confirmed');
  mend();
  await seesHeading(page, 'Valid');
  await sees(page, 'Hand it over once');
  assert.equal(bodies.size, 1);
});

test('till: of two tills that have looked at a code, one redeems it', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder()];
  await page.keyboard.type(`${order.redeem_code}\n`);
  await seesHeading(page, 'Not used yet');
  await api('POST', `/orders/${order.id}/redeem`, { request_id: 'other-till' });
  await button(page, 'Redeem').click();
  await seesHeading(page, 'Already used');
});

test('till: signs in by hand, in Chinese', async (t) => {
  const [page, order] = [await newTab(t, { ...phone, locale: 'zh-CN' }), await paidOrder({ title: '双人火锅套餐', currency: 'CNY' })];
  await page.goto(`${site}/till/`);
  for (const [key, reply] of [
    ['not-a-known-key', '密钥无效'],
    [keys.viewer, '此密钥不能核销'],
    [` Bearer ${keys.till} `, '就绪'],
  ]) {
    await page.getByLabel('核销密钥').fill(key);
    await page.keyboard.press('Enter');
    await sees(page, reply);
    if (key === keys.viewer) await inspect(page, 'till-sign-in');
  }
  await page.keyboard.type(`${order.redeem_code}\n`);
  await button(page, '核销').click();
  await seesHeading(page, '核销成功');
  await sees(page, '¥45.00');
  await button(page, 'English').click();
  await seesHeading(page, 'Ready');
});
