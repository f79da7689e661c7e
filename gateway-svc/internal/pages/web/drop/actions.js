// What a buyer can ask of the sale. Each request is safe to repeat, and is repeated until it has an answer.
import { explainFailure } from '../buyer/order-actions.js';
import { dropToken, noteOrder } from '../buyer/state.js';
import { words as common } from '../buyer/words.js';
import { asApiError, call, newRequestId } from '../shared/api.js';
import { serverNow } from '../shared/clock.js';
import { credential } from '../shared/credential.js';
import { ask } from '../shared/dialog.js';
import { untilAnswered } from '../shared/retry.js';
import { stored } from '../shared/store.js';
import { noteCommitment } from './draw-check.js';
import { readPlaceWithin } from './place.js';
import { change, orders, state, voucherId, voucherPath } from './state.js';
import { words } from './words.js';

/**
 * A purchase is stored before it is sent. Its id outlives a refusal, since an earlier try whose reply was lost may
 * still become an order. Only the sight of its order retires it.
 * @type {ReturnType<typeof stored<{request_id: string, quantity: number, variant_id?: number, token: string | null, answered: boolean}>>}
 */
const purchase = stored(`drop:${voucherId}:purchase`);

/** @param {string} reason @param {number} quantity */
export const refuse = (reason, quantity) => change({ request: undefined, refusal: { reason, quantity, asOf: serverNow() } });

/**
 * @template Reply
 * @param {string} path
 * @param {{quantity: number, variant_id?: number, request_id?: string}} body
 * @param {(reply: Reply) => void} take
 */
async function submit(path, body, take) {
  change({ request: 'sending', refusal: undefined });
  try {
    take(
      await untilAnswered(
        () => call('POST', path, body),
        () => change({ request: 'retrying' }),
      ),
    );
    change({ request: undefined, wantsMore: false, typedQuantity: '1' });
    document.querySelector('h2')?.focus();
  } catch (error) {
    const { reason } = asApiError(error);
    if (reason === 'ALREADY_WAITING') readPlaceWithin(0);
    if (reason !== 'UNAUTHENTICATED') return refuse(reason, body.quantity);
    dropToken();
    change({ request: undefined });
  }
}

/** @param {string} request_id @param {number} quantity */
async function place(request_id, quantity) {
  const body = { request_id, quantity, variant_id: state.variant };
  const sent = { ...body, token: credential.get() };
  purchase.set({ ...sent, answered: false });
  await submit(`${voucherPath}/orders`, body, (/** @type {OrderReply} */ { order }) => noteOrder(order));
  purchase.set({ ...sent, answered: true });
}

/** @param {number} quantity */
export function buy(quantity) {
  const earlier = purchase.get()?.request_id;
  place(earlier && !orders().some((order) => order.request_id === earlier) ? earlier : newRequestId(), quantity);
}

/** Goes on with a purchase that a reload cut short, unless the tab has passed to another buyer. */
export function resumePurchase() {
  const earlier = purchase.get();
  if (!earlier || earlier.answered || earlier.token !== credential.get()) return;
  change({ variant: earlier.variant_id });
  place(earlier.request_id, earlier.quantity);
}

/** @param {number} quantity */
export function join(quantity) {
  if (state.draw) noteCommitment(state.draw);
  const body = { quantity, variant_id: state.variant };
  submit(`${voucherPath}/waitlist`, body, (/** @type {JoinWaitlistResponse} */ { entry }) => change({ entry }));
}

/** @param {WaitlistEntry} entry */
export const leave = ({ ticket, variant_id }) =>
  ask({
    title: words.leave,
    consequence: () => words.leaveConsequence,
    confirm: words.leave,
    dismiss: common.keep,
    dangerous: true,
    act: async () => change(await call('POST', `${voucherPath}/waitlist/leave`, { ticket, variant_id })),
    explain: explainFailure,
  });
