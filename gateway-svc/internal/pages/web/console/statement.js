// What was paid, refunded and redeemed in a period.

import { call, pathWith } from '../shared/api.js';
import { serverNow } from '../shared/clock.js';
import { h, submitted } from '../shared/dom.js';
import { formatMoney, toDecimal } from '../shared/money.js';
import { longPatience } from './audit.js';
import { downloadCSV, text } from './csv.js';
import { button, empty, heading, linkTo, table, textField } from './parts.js';
import { may } from './role.js';
import { counted } from './totals.js';
import { toWallTime, when, zone } from './zone.js';

const [quarterHour, day] = [900_000, 86_400_000];

/**
 * The first moment of a date in the chosen zone. Where the clocks skip or repeat midnight, there is still just one.
 * @param {string} date
 * @param {number} later days after it
 */
function beginOf(date, later) {
  const asIfUtc = Date.parse(`${date}T00:00Z`) + later * day;
  if (!(asIfUtc >= day && /^\d{4}-/.test(date))) throw new Error('give the first and the last day of the period');
  const midnight = toWallTime(asIfUtc, 'UTC');
  let instant = asIfUtc - day;
  while (toWallTime(instant, zone()) < midnight) instant += quarterHour;
  return new Date(instant).toISOString();
}

const kinds = /** @type {const} */ (['paid', 'refunded', 'redeemed']);

/** An undone redemption can make a sum negative. */
const signed = (/** @type {typeof formatMoney} */ write, /** @type {Int64} */ amount, /** @type {string} */ currency) =>
  amount.startsWith('-') ? `-${write(amount.slice(1), currency)}` : write(amount, currency);

/** @param {Pick<StatementLine, 'currency' | `${typeof kinds[number]}_${'amount' | 'quantity'}`>} line */
const figures = (line) =>
  kinds.map((kind) =>
    h('div', {}, signed(formatMoney, line[`${kind}_amount`], line.currency), h('p.hint', {}, counted(line[`${kind}_quantity`], 'unit'))),
  );

/**
 * @param {StatementLine[]} lines
 * @returns {[string, ...Child[]][]}
 */
const totals = (lines) =>
  [...new Set(lines.map(({ currency }) => currency))].map((currency) => {
    const total = { ...lines[0], currency };
    for (const field of kinds.flatMap((kind) => /** @type {const} */ ([`${kind}_amount`, `${kind}_quantity`]))) {
      total[field] = String(lines.reduce((sum, line) => (line.currency === currency ? sum + BigInt(line[field]) : sum), 0n));
    }
    return [`total ${currency}`, h('b', {}, `Total ${currency}`), ...figures(total)];
  });

/** @param {GetStatementResponse} statement @param {Timestamp} begin @param {Timestamp} end */
const csvLines = ({ lines, final }, begin, end) => [
  'voucher_id,shop_id,title,currency,paid,paid_units,refunded,refunded_units,redeemed,redeemed_units,begin,end,final',
  ...lines.map((line) =>
    [
      ...[line.voucher_id, line.shop_id, text(line.title), line.currency],
      ...kinds.flatMap((kind) => [signed(toDecimal, line[`${kind}_amount`], line.currency), line[`${kind}_quantity`]]),
      ...[begin, end, final ? 'yes' : 'no'],
    ].join(','),
  ),
];

/** @param {{shop: string, from: string, through: string}} period */
async function statementOf({ shop, from, through }) {
  const [begin_time, end_time] = [beginOf(from, 0), beginOf(through, 1)];
  if (end_time <= begin_time) return [h('p.problem', { role: 'alert' }, 'The last day is before the first.')];
  /** @type {GetStatementResponse} */
  const statement = await call('GET', pathWith('/statement', { shop_id: shop, begin_time, end_time }), undefined, longPatience);
  const { lines, final } = statement;
  const standing = final ? 'It is final.' : 'The period is not over, so these figures can still change.';
  /** @type {[string, ...Child[]][]} */
  const rows = lines.map((line) => [line.voucher_id, h('a', { href: `#/sales/${line.voucher_id}` }, line.title), ...figures(line)]);
  const save = () => downloadCSV(`statement-${from}-${through}.csv`, csvLines(statement, begin_time, end_time));
  return [
    h(final ? 'p.note.good' : 'p.note', { role: 'status' }, `From ${when(begin_time)} until ${when(end_time)}. ${standing}`),
    lines.length > 0
      ? table(['Sale', 'Paid', 'Refunded', 'Redeemed'], [...rows, ...totals(lines)])
      : empty('Nothing was paid, refunded or redeemed in this period.'),
    lines.length > 0 && h('div.buttons', {}, button('Download CSV', save)),
  ];
}

/**
 * @param {Record<string, string>} filters
 * @returns {import('./view.js').View}
 */
export const statementView = (filters) => ({
  async load() {
    const today = toWallTime(serverNow(), zone()).slice(0, 10);
    const { shop = '', from = `${today.slice(0, 8)}01`, through = today } = filters;
    const onsubmit = submitted((values) => {
      const address = linkTo('/statements', { ...values, shop: values.shop?.normalize('NFKC').trim() ?? '' });
      if (address === location.hash) dispatchEvent(new Event('hashchange'));
      else location.assign(address);
    });
    return [
      heading('Statements'),
      h(
        'form.card.period',
        { onsubmit, 'data-key': location.hash },
        !may.shop && textField('Shop (empty for all)', 'shop', { inputmode: 'numeric', value: shop }),
        textField('First day', 'from', { type: 'date', required: true, value: from }),
        textField('Last day', 'through', { type: 'date', required: true, value: through }),
        h('button.primary', {}, 'Show'),
      ),
      ...(await statementOf({ shop, from, through })),
    ];
  },
});
