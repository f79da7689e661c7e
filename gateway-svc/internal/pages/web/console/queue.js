// A sale's waiting list, and its draw.

import { call, get, ignoring } from '../shared/api.js';
import { hasPassed } from '../shared/clock.js';
import { facts, h, submitted } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { variantOf } from '../shared/variant.js';
import { exportQueue } from './export.js';
import { spellings } from './find.js';
import { figure } from './overview.js';
import { badge, button, empty, linkTo, orderBadge, orderLink, pager, panel, table, textField, userLink, variantTabs } from './parts.js';
import { may } from './role.js';
import { counted } from './totals.js';
import { confirmThen, ifUnchanged } from './view.js';
import { exactlyWhen } from './zone.js';

/** @typedef {Pick<ListWaitlistEntriesResponse, 'entries' | 'offers' | 'next_page_token'>} Entries */

/** @param {Draw} draw */
function hold(draw) {
  const path = `/vouchers/${draw.voucher_id}/draw`;
  const hasBeacon = draw.beacon_round !== '0';
  const advice = hasBeacon
    ? `Paste the signature of round ${draw.beacon_round} of drand’s quicknet. It is checked against drand’s key.`
    : `The entrants were told that it uses “${draw.source}”. Type the value that was published there, spelled as it was.`;
  return confirmThen(
    {
      title: 'Hold the draw',
      consequence: () => `This ranks ${counted(draw.entrants, 'entrant')} for good, and offers follow in that order. ${advice}`,
      fields: [textField(hasBeacon ? 'Signature' : 'Public value', 'value', { required: true, maxlength: 1024 })],
      confirm: 'Hold the draw',
    },
    async ({ value }) => {
      const body = { [hasBeacon ? 'beacon_signature' : 'public_value']: value.trim(), expected_entrants: draw.entrants };
      await ifUnchanged(call('POST', `${path}/hold`, body), async () => ({ draw } = await get(path)));
      return 'The draw is held.';
    },
  );
}

/** @param {WaitlistEntry} entry */
const remove = ({ voucher_id, user_id, ticket, variant_id }) =>
  confirmThen(
    {
      title: 'Remove from the queue?',
      consequence: () => `${user_id} loses their place, and may join again.`,
      confirm: 'Remove',
      dangerous: true,
    },
    async () => {
      /** @type {LeaveWaitlistResponse} */
      const { entry } = await call('POST', `/vouchers/${voucher_id}/waitlist/leave`, { user_id, ticket, variant_id });
      return entry.state === 'WAITLIST_STATE_LEFT' ? 'They are removed.' : 'Nothing was done: that place had ended already.';
    },
  );

/**
 * @param {Int64} id
 * @param {string} user
 * @returns {Promise<Entries>}
 */
async function entriesOf(id, user) {
  const noMatch = ignoring('NOT_FOUND', 'INVALID_ARGUMENT');
  /** @type {(GetWaitlistEntryResponse | undefined)[]} */
  const found = await Promise.all(spellings(user).map((user_id) => get(`/vouchers/${id}/waitlist/entry`, { user_id }).catch(noMatch)));
  const entries = found.flatMap((reply) => reply?.entry ?? []);
  /** @type {(OrderReply | undefined | false)[]} */
  const offered = await Promise.all(entries.map(({ order_id }) => order_id !== '0' && get(`/orders/${order_id}`).catch(noMatch)));
  return { entries, offers: offered.flatMap((reply) => (reply ? reply.order : [])), next_page_token: '' };
}

/** @param {Voucher} voucher @param {Entries} listed */
function entryTable(voucher, { entries, offers }) {
  const hasActions = may.changeOrders && entries.some(({ state }) => state === 'WAITLIST_STATE_WAITING');
  return table(
    ['User', 'State', 'Ticket', 'Rank', 'Wants', 'Joined', 'Order', ...(hasActions ? ['Action'] : [])],
    entries.map((entry) => {
      const offer = offers.find(({ id }) => id === entry.order_id);
      return [
        `${entry.variant_id} ${entry.ticket}`,
        userLink(entry.user_id),
        offer && offer.status !== 'ORDER_STATUS_UNPAID' ? orderBadge(offer) : badge(entry.state),
        [variantOf(voucher, entry.variant_id)?.name, formatCount(entry.ticket)].filter(Boolean).join(' · '),
        entry.rank !== '0' && formatCount(entry.rank),
        formatCount(entry.quantity),
        exactlyWhen(entry.join_time),
        orderLink(entry.order_id),
        ...(hasActions ? [entry.state === 'WAITLIST_STATE_WAITING' && button('Remove', () => remove(entry))] : []),
      ];
    }),
  );
}

/** @param {Draw} draw */
function drawPanel(draw) {
  const hasBeacon = draw.beacon_round !== '0';
  const awaited = hasBeacon ? 'drand’s round is fetched, or an admin gives its signature' : 'an admin gives the public value';
  const awaitsValue = !draw.hold_time && (draw.source !== '' || hasBeacon) && hasPassed(draw.close_time);
  return panel(
    'The draw',
    awaitsValue && h('p.note', {}, `Entries have closed. Nothing is sold until ${awaited}.`),
    facts([
      ['Entrants', formatCount(draw.entrants)],
      ['Entries close', exactlyWhen(draw.close_time)],
      ['Held', exactlyWhen(draw.hold_time) ?? 'Not yet'],
      ['Commitment', h('code', {}, draw.commitment)],
      ['Seed', draw.seed && h('code', {}, draw.seed)],
      ['Source', hasBeacon ? `Round ${draw.beacon_round} of drand’s quicknet` : draw.source],
      ['Signature', draw.beacon_signature && h('code', {}, draw.beacon_signature)],
      ['Public value', draw.public_value && h('code', {}, draw.public_value)],
    ]),
    awaitsValue &&
      may.changeSales &&
      h(
        'div.buttons',
        {},
        button('Hold the draw', () => hold(draw), 'primary'),
      ),
  );
}

/**
 * @param {Voucher} voucher
 * @param {SaleStats | undefined} stats
 * @param {Record<string, string>} filters
 */
export async function queueTab(voucher, stats, { page = '', earlier = '', user = '', variant = '' }) {
  const path = `/sales/${voucher.id}/queue`;
  /** @type {[Entries, false | GetDrawResponse]} */
  const [listed, drawn] = await Promise.all([
    user ? entriesOf(voucher.id, user) : get(`/vouchers/${voucher.id}/waitlist`, { page_token: page, variant_id: variant }),
    voucher.admission === 'ADMISSION_DRAW' && get(`/vouchers/${voucher.id}/draw`),
  ]);
  const onsubmit = submitted(({ sought }) => location.assign(linkTo(path, { user: sought.trim() })));
  const label = 'Find a user in the queue';
  return [
    h(
      'dl.figures',
      {},
      figure('Waiting', formatCount(voucher.waiting_count)),
      figure('Units kept for them', formatCount(voucher.reserved_stock)),
      stats && figure('Offers made', formatCount(stats.offers)),
    ),
    drawn && drawPanel(drawn.draw),
    h('form', { onsubmit }, h('input', { name: 'sought', value: user, maxlength: 140, 'aria-label': label, placeholder: label })),
    !user && variantTabs(voucher, path, { variant }),
    listed.entries.length > 0 ? entryTable(voucher, listed) : empty(user ? `“${user}” has not joined.` : 'Nobody has joined.'),
    pager(path, { page, earlier, variant }, listed.next_page_token),
    may.changeOrders &&
      listed.entries.length > 0 &&
      h(
        'div.buttons',
        {},
        button('Export the queue', () => exportQueue(voucher)),
      ),
  ];
}
