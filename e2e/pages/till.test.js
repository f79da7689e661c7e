import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, inspect, newTab, phone, sees, seesHeading } from './support/browser.js';
import { endSignIn, loseReplies, slowDown } from './support/network.js';
import { cancelSale, fromNow, keys, newSale, orderNow, paidOrder, pay, place, redeem, refund, revoke, site } from './support/stack.js';

/** @import {Page} from 'playwright-core' */

/** @param {Page} page */
async function signInByLink(page) {
  await page.goto(`${site}/till/#key=${keys.till}`);
  await page.getByRole('textbox').waitFor();
  return page;
}

/** @param {import('node:test').TestContext} t */
const openTill = async (t) => signInByLink(await newTab(t, phone));

/** @param {Page} page @param {string} code */
const scanCode = (page, code) => page.keyboard.type(`${code}\n`);

/** @param {Page} page */
const recentScans = (page) => page.locator('.recent li');

/** @param {Order} order */
const isSpent = async (order) => (await orderNow(order)).status === 'ORDER_STATUS_REDEEMED';

test('till: a code is shown with its count first, and redeemed by keyboard', async (t) => {
  const long = { title: 'Brunch for two at the harbour, '.repeat(8), rules: 'Dine-in only, and book a day ahead.\n'.repeat(5) };
  const [page, order] = [await openTill(t), await paidOrder({ ...long, max_quantity: 3 }, 3)];
  await sees(page, 'Till · Shop 1');
  await scanCode(page, ` ${order.redeem_code.toLowerCase().replaceAll('-', ' ')}`);
  await seesHeading(page, 'Not used yet');
  await sees(page, '€135.00');
  for (const leading of [page.getByText('3 units', { exact: true }), button(page, 'Redeem')]) {
    const box = await leading.boundingBox();
    assert.ok(box && box.y + box.height < phone.viewport.height / 2, JSON.stringify(box));
  }
  await inspect(page, 'till-unused');
  assert.ok(!(await isSpent(order)));

  await page.keyboard.press('Control+Enter');
  await seesHeading(page, 'Valid');
  await inspect(page, 'till-valid');
  await scanCode(page, order.redeem_code);
  await seesHeading(page, 'Redeemed here');
  await sees(page, /This till redeemed it \w+ \d+, \d{4}, \d\d:\d\d/);
  assert.deepEqual(await recentScans(page).locator('strong').allTextContents(), ['Redeemed here', 'Valid']);
});

test('till: a fast queue on a slow network gets one true verdict for each scan', async (t) => {
  const [page, sale] = [await openTill(t), await newSale()];
  const orders = await Promise.all(Array.from({ length: 10 }, async () => pay(await place(sale))));
  await redeem(orders[3]);
  await refund(orders[6]);
  await slowDown(page);
  await loseReplies(page, '/v1/redeem', 2);
  await page.getByRole('checkbox').check();
  const codes = [...orders, orders[9]].map((order) => order.redeem_code);
  for (const code of codes) await scanCode(page, code);
  assert.notEqual(await page.locator('.screen h2').textContent(), 'Valid', 'an earlier scan’s verdict is on the screen');

  await seesHeading(page, 'Redeemed here');
  await recentScans(page)
    .filter({ hasText: /…|Not confirmed/ })
    .first()
    .waitFor({ state: 'detached' });
  const verdicts = ['Valid', 'Valid', 'Valid', 'Already used', 'Valid', 'Valid', 'Refunded', 'Valid', 'Valid', 'Valid', 'Redeemed here'];
  assert.deepEqual((await recentScans(page).locator('strong').allTextContents()).toReversed(), verdicts);
  assert.deepEqual((await recentScans(page).locator('code').allTextContents()).toReversed(), codes);
  assert.deepEqual(
    await Promise.all(orders.map(isSpent)),
    orders.map((_, i) => i !== 6),
  );
  await inspect(page, 'till-queue');
});

test('till: only Redeem spends, and only the code on show', async (t) => {
  const [page, first, second] = [await openTill(t), await paidOrder(), await paidOrder()];
  await scanCode(page, first.redeem_code);
  await seesHeading(page, 'Not used yet');
  await page.keyboard.press('Enter'); // some scanners send two
  await button(page, 'Check').dblclick();
  await page.keyboard.type(second.redeem_code);
  await seesHeading(page, 'Ready');
  await page.keyboard.press('Control+Enter');
  await button(page, 'Check').click();
  await button(page, 'Redeem').click();
  await seesHeading(page, 'Valid');
  assert.deepEqual([await isSpent(first), await isSpent(second)], [false, true]);
});

test('till: each refusal says what happened, whatever the device’s clock says', async (t) => {
  const page = await openTill(t);
  await page.clock.setSystemTime(Date.now() + 86_400_000);
  await page.getByRole('checkbox').check();
  const [cancelled, revoked] = [await paidOrder(), await paidOrder()];
  await cancelSale({ id: cancelled.voucher_id });
  await revoke({ id: revoked.voucher_id }, revoked.user_id);
  const free = await place(await newSale({ payment_not_needed: true }));
  for (const [order, verdict] of /** @type {const} */ ([
    [await paidOrder({ shop_id: '2' }), 'Another shop’s'],
    [await paidOrder({ redeem_begin_time: fromNow(3600) }), 'Not valid yet'],
    [await refund(await paidOrder()), 'Refunded'],
    [await refund(free), 'Withdrawn'],
    [cancelled, 'Sale cancelled'],
    [revoked, 'Revoked'],
    [await redeem(await paidOrder()), 'Already used'],
    [{ redeem_code: '0000-0000-0000' }, 'Unknown code'],
    [{ redeem_code: '12345' }, 'Not a code'],
    [await paidOrder({ redeem_end_time: fromNow(3600) }), 'Valid'],
  ])) {
    await scanCode(page, order.redeem_code);
    await seesHeading(page, verdict);
    if (verdict === 'Already used') await inspect(page, 'till-used');
  }
});

test('till: a lost reply is not "valid" until the same request is answered', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder()];
  const { bodies, mend } = await loseReplies(page, '/v1/redeem');
  await scanCode(page, order.redeem_code);
  await button(page, 'Redeem').click();
  await seesHeading(page, 'Not confirmed');
  assert.ok(await isSpent(order));
  await inspect(page, 'till-unconfirmed');
  mend();
  await seesHeading(page, 'Valid');
  await sees(page, 'Hand it over once');
  assert.equal(bodies.size, 1);
});

test('till: another tab knows of a redemption that a closed one left, and asks before it finishes it', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder()];
  await loseReplies(page, '/v1/redeem');
  await scanCode(page, order.redeem_code);
  await button(page, 'Redeem').click();
  await seesHeading(page, 'Not confirmed');
  await page.close();

  const [next, other] = [await signInByLink(await page.context().newPage()), await signInByLink(await page.context().newPage())];
  for (const tab of [next, other]) await sees(tab, 'never said “Valid”');
  await inspect(next, 'till-interrupted');
  await button(next, 'Finish redeeming').click();
  await seesHeading(next, 'Valid');
  await seesHeading(other, 'Redeemed here');
});

test('till: a redemption that its sign-in did not outlast is not sent at the next one', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder()];
  await scanCode(page, order.redeem_code);
  await seesHeading(page, 'Not used yet');
  const restore = await endSignIn(page);
  await button(page, 'Redeem').click();
  await seesHeading(page, 'Open the till');
  await restore();
  await page.getByLabel('Till key').fill(keys.till);
  await page.keyboard.press('Enter');
  await sees(page, 'it is still unused');
  assert.ok(!(await isSpent(order)));
});

test('till: of two tills that have looked at a code, one redeems it', async (t) => {
  const [page, order] = [await openTill(t), await paidOrder()];
  await scanCode(page, order.redeem_code);
  await seesHeading(page, 'Not used yet');
  await redeem(order);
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
  await scanCode(page, order.redeem_code);
  await button(page, '核销').click();
  await seesHeading(page, '核销成功');
  await sees(page, '¥45.00');
  await inspect(page, 'till-chinese');
  await button(page, 'English').click();
  await seesHeading(page, 'Ready');
});
