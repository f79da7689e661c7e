// The drop page of a waiting list or a draw.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, confirm, inspect, sees, seesHeading, seesNo } from './support/browser.js';
import { newBuyer } from './support/buyer.js';
import { api, cancelSale, edit, enqueue, fromNow, newSale, newUser, place, revoke } from './support/stack.js';

test('queue: a place in the waiting list becomes an offer, which expires', async (t) => {
  const { page, visit } = await newBuyer(t);
  const sale = await newSale({ admission: 'ADMISSION_WAITLIST', total_stock: '1', offer_window: '600s' });
  const first = await place(sale);
  await visit(sale);
  await button(page, 'Join the waiting list').click();
  await seesHeading(page, 'You’re on the waiting list');
  await confirm(page, 'Give up my place');
  await button(page, 'Join the waiting list').click();
  await sees(page, 'Your ticket2');
  await inspect(page, 'drop-waiting');

  await api('POST', `/orders/${first.id}/cancel`, {});
  await page.getByRole('link', { name: 'Pay €19.99' }).waitFor();
  await seesHeading(page, 'It’s your turn');

  await edit(sale, { payment_window: '0.2s' });
  await confirm(page, 'Cancel order');
  await button(page, 'Buy now').click();
  await seesHeading(page, 'The time to pay ran out');
});

test('queue: a draw tells its winner and its loser, who checks it', async (t) => {
  const buyers = [await newBuyer(t), await newBuyer(t)];
  const sale = await newSale({
    admission: 'ADMISSION_DRAW',
    total_stock: '1',
    begin_time: fromNow(3600),
    draw_source: 'Saturday’s lottery numbers',
  });
  await buyers[0].visit(sale);
  await button(buyers[0].page, 'Enter the draw').click();
  await seesHeading(buyers[0].page, 'You’re in the draw');
  await inspect(buyers[0].page, 'drop-entered');

  // A draw's time is fixed by its first entrant, so this one is short. The pages must only see it before it is held.
  const short = await newSale({ admission: 'ADMISSION_DRAW', total_stock: '1', begin_time: fromNow(2), draw_source: sale.draw_source });
  await Promise.all(buyers.map(({ user }) => enqueue(short, user)));
  for (const { visit } of buyers) await visit(short);
  for (const { page } of buyers) await seesHeading(page, 'Waiting for the draw');
  await api('POST', `/vouchers/${short.id}/draw/hold`, { public_value: '4 8 15 – 十六' });
  /** @type {{entries: WaitlistEntry[]}} */
  const { entries } = await api('GET', `/vouchers/${short.id}/waitlist`);
  const [winner, loser] = (entries[0].user_id === buyers[0].user ? buyers : buyers.toReversed()).map(({ page }) => page);
  await seesHeading(winner, 'You won the draw');
  await seesHeading(loser, 'Not this time');
  assert.equal(await loser.evaluate(() => isSecureContext), false);
  await button(loser, 'Check the draw').click();
  await sees(loser, /The draw checks out.*rank 2\./);
  await inspect(loser, 'drop-lost');

  /** @type {{draw: Draw}} */
  const { draw } = await api('GET', `/vouchers/${short.id}/draw`);
  for (const [lie, finding] of /** @type {const} */ ([
    [
      { seed: '5e'.repeat(32), commitment: '8414cd6b08e92be7f34132d9f8fabaa0cf0f072bab807b434e7ff02efc918a1e' },
      'not the one that you were shown',
    ],
    [{ seed: '5e'.repeat(32) }, 'the seed does not fit'],
    [{ entrants: '1000000' }, 'not the rank that you were told'],
  ])) {
    await loser.route('**/draw', (route) => route.fulfill({ json: { draw: { ...draw, ...lie } } }));
    await loser.reload();
    await button(loser, 'Check the draw').click();
    if ('entrants' in lie) await loser.locator('progress[aria-label="Checking the draw"]:not([value="0"])').waitFor(); // it draws meanwhile
    await sees(loser, finding);
  }
});

test('queue: the first in a draw that is paused and then cancelled is not told that they lost', async (t) => {
  const { page, user, visit } = await newBuyer(t);
  const sale = await newSale({ admission: 'ADMISSION_DRAW', total_stock: '1', begin_time: fromNow(2), draw_source: 'Dice' });
  await enqueue(sale, user);
  await edit(sale, { paused: true });
  await visit(sale);
  await seesHeading(page, 'Waiting for the draw');
  await api('POST', `/vouchers/${sale.id}/draw/hold`, { public_value: '6' });
  await seesHeading(page, 'The sale is paused');
  await cancelSale(sale);
  await seesHeading(page, 'The shop cancelled the sale');
});

test('queue: the winner of a free draw is told, and can give the voucher back', async (t) => {
  const { page, user, visit } = await newBuyer(t);
  const sale = await newSale({ admission: 'ADMISSION_DRAW', begin_time: fromNow(2), pay_value: '0', payment_not_needed: true });
  await enqueue(sale, user);
  await visit(sale);
  await seesHeading(page, 'You won the draw');
  await sees(page, 'Show this code');
  await confirm(page, 'Give it back');
  await seesHeading(page, 'Order cancelled');
  await seesNo(page, 'Show this code');
});

test('queue: a place moves up, and an offer of fewer units says why', async (t) => {
  const { page, user, visit } = await newBuyer(t);
  const sale = await newSale({ admission: 'ADMISSION_WAITLIST', total_stock: '0', max_quantity: 3 });
  const restock = (/** @type {string} */ name) => api('POST', `/vouchers/${sale.id}/adjust`, { delta: 1, request_id: name + sale.id });
  await enqueue(sale, newUser());
  await enqueue(sale, user, 3);
  await visit(sale);
  await sees(page, 'Ahead of you, at most1');
  await restock('first');
  await sees(page, 'Ahead of you, at most0');
  await restock('second');
  await sees(page, /You asked for up to 3.*allowed 1/);
});

test('queue: a buyer who is revoked while they wait is told, and offered nothing', async (t) => {
  const { page, user, visit } = await newBuyer(t);
  const sale = await newSale({ admission: 'ADMISSION_WAITLIST', total_stock: '0' });
  await enqueue(sale, user);
  await visit(sale);
  await seesHeading(page, 'You’re on the waiting list');
  await revoke(sale, user);
  await seesHeading(page, 'Your place was withdrawn');
  assert.ok(await button(page, 'You cannot take part').isDisabled());
});
