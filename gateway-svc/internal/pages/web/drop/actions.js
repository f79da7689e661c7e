// What a buyer can do. Each request is safe to repeat, and is repeated until it has an answer.

import { asApiError, call, newRequestId } from '../shared/api.js';
import { credential } from '../shared/credential.js';
import { ask } from '../shared/dialog.js';
import { untilAnswered } from '../shared/retry.js';
import { stored } from '../shared/store.js';
import { expectChange, lookNow } from './buyer.js';
import { noteCommitment } from './draw-check.js';
import { change, dropToken, state, voucherId, voucherPath, withOrders } from './state.js';
import { words } from './words.js';

/**
 * A purchase is stored before it is sent. Its id outlives a refusal, since an earlier try whose reply was lost may
 * still become an order. Only the sight of its order retires it.
 * @type {ReturnType<typeof stored<{request_id: string, quantity: number, token: string | null, answered: boolean}>>}
 */
const purchase = stored(`drop:${voucherId}:purchase`);

/** @param {unknown} caught */
function explain(caught) {
  const { reason, metadata } = asApiError(caught);
  return (words.refusals[reason] ?? words.failed).replace('{count}', metadata.remaining);
}

/**
 * @template Reply
 * @param {string} path
 * @param {object} body
 * @param {(reply: Reply) => Partial<typeof state>} changesOf
 */
async function submit(path, body, changesOf) {
  change({ request: 'sending', refusal: '' });
  try {
    const reply = await untilAnswered(
      () => call('POST', path, body),
      () => change({ request: 'retrying' }),
    );
    change({ ...changesOf(reply), request: undefined, wantsMore: false });
    document.querySelector('h2')?.focus();
    lookNow();
  } catch (error) {
    const { reason } = asApiError(error);
    if (state.request === 'retrying' || ['ALREADY_ORDERED', 'ALREADY_WAITING', 'REQUEST_ID_REUSED'].includes(reason)) expectChange();
    if (reason === 'UNAUTHENTICATED') dropToken();
    change({ request: undefined, refusal: credential.get() ? explain(error) : '' });
  }
}

/** @param {string} request_id @param {number} quantity */
async function place(request_id, quantity) {
  const sent = { request_id, quantity, token: credential.get() };
  purchase.set({ ...sent, answered: false });
  await submit(`${voucherPath}/orders`, { request_id, quantity }, (/** @type {OrderReply} */ { order }) => ({
    orders: withOrders([order]),
  }));
  purchase.set({ ...sent, answered: true });
}

/** @param {number} quantity */
export function buy(quantity) {
  const earlier = purchase.get()?.request_id;
  place(earlier && !state.orders.some((order) => order.request_id === earlier) ? earlier : newRequestId(), quantity);
}

/** Goes on with a purchase that a reload cut short, unless the tab has passed to another buyer. */
export function resumePurchase() {
  const earlier = purchase.get();
  if (earlier && !earlier.answered && earlier.token === credential.get()) place(earlier.request_id, earlier.quantity);
}

/** @param {number} quantity */
export function join(quantity) {
  if (state.draw) noteCommitment(state.draw);
  submit(`${voucherPath}/waitlist`, { quantity }, (/** @type {{entry: WaitlistEntry}} */ { entry }) => ({ entry }));
}

/**
 * @param {string} title
 * @param {string} consequence
 * @param {() => Promise<Partial<typeof state>>} request
 */
async function giveUp(title, consequence, request) {
  const act = async () => change({ ...(await request()), refusal: '' });
  await ask({ title, consequence: () => consequence, confirm: title, dismiss: words.keep, dangerous: true, act, explain });
  lookNow();
}

/** @param {Order} order */
export const cancel = ({ id }) =>
  giveUp(words.cancel, words.cancelConsequence, async () => {
    /** @type {OrderReply} */
    const { order } = await call('POST', `/orders/${id}/cancel`, {});
    return { orders: withOrders([order]) };
  });

/** @param {WaitlistEntry} entry */
export const leave = ({ ticket }) =>
  giveUp(words.leave, words.leaveConsequence, () => call('POST', `${voucherPath}/waitlist/leave`, { ticket }));
