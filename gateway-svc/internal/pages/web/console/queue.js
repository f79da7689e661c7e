// A sale's waiting list, and its draw.

import { call, get } from '../shared/api.js';
import { hasPassed } from '../shared/clock.js';
import { facts, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { figure } from './overview.js';
import { badge, button, empty, orderLink, pager, panel, table, textField, userLink } from './parts.js';
import { may } from './role.js';
import { counted } from './totals.js';
import { confirmThen } from './view.js';
import { exactlyWhen } from './zone.js';

/** @param {Draw} draw */
const hold = (draw) =>
  confirmThen(
    {
      title: 'Hold the draw',
      consequence: () =>
        `This ranks ${counted(draw.entrants, 'entrant')} for good, and offers go out at once. Give exactly this value: ${draw.source}`,
      fields: [textField('Public value', 'value', { required: true, maxlength: 1024 })],
      confirm: 'Hold the draw',
    },
    async ({ value }) => {
      await call('POST', `/vouchers/${draw.voucher_id}/draw/hold`, { public_value: value.trim() });
      return 'The draw is held.';
    },
  );

/** @param {Draw} draw */
function drawPanel(draw) {
  const awaitsValue = !draw.hold_time && draw.source !== '' && hasPassed(draw.close_time);
  return panel(
    'The draw',
    awaitsValue && h('p.note', {}, 'Entries have closed. Nothing is sold until an admin gives the public value.'),
    facts([
      ['Entrants', formatCount(draw.entrants)],
      ['Entries close', exactlyWhen(draw.close_time)],
      ['Held', exactlyWhen(draw.hold_time) ?? 'Not yet'],
      ['Commitment', h('code', {}, draw.commitment)],
      ['Seed', draw.seed && h('code', {}, draw.seed)],
      ['Source', draw.source],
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
 * @param {SaleStats} stats
 * @param {Record<string, string>} filters
 */
export async function queueTab(voucher, stats, { page = '' }) {
  /** @type {[{entries: WaitlistEntry[], next_page_token: string}, false | {draw: Draw}]} */
  const [{ entries, next_page_token }, drawn] = await Promise.all([
    get(`/vouchers/${voucher.id}/waitlist`, { page_token: page }),
    voucher.admission === 'ADMISSION_DRAW' && get(`/vouchers/${voucher.id}/draw`),
  ]);
  return [
    h(
      'dl.figures',
      {},
      figure('Waiting', formatCount(voucher.waiting_count)),
      figure('Units kept for them', formatCount(voucher.reserved_stock)),
      figure('Offers made', formatCount(stats.offers)),
    ),
    drawn && drawPanel(drawn.draw),
    entries.length > 0
      ? table(
          ['User', 'State', 'Ticket', 'Rank', 'Wants', 'Joined', 'Order'],
          entries.map((entry) => [
            entry.ticket,
            userLink(entry.user_id),
            badge(entry.state),
            formatCount(entry.ticket),
            entry.rank !== '0' && formatCount(entry.rank),
            formatCount(entry.quantity),
            exactlyWhen(entry.join_time),
            orderLink(entry.order_id),
          ]),
        )
      : empty('Nobody has joined.'),
    pager(`/sales/${voucher.id}/queue`, { page }, next_page_token),
  ];
}
