// The buyer's place in a waiting list or a draw, and the check of that draw.

import { words as common } from '../buyer/words.js';
import { credential } from '../shared/credential.js';
import { facts, h } from '../shared/dom.js';
import { formatCount, formatTime } from '../shared/format.js';
import { current } from '../shared/known.js';
import { variantOf } from '../shared/variant.js';
import { leave } from './actions.js';
import { checkDraw, entrantsOf } from './draw-check.js';
import { ahead, isWaiting, placeIn } from './place.js';
import { change, state } from './state.js';
import { words } from './words.js';

const quicknet = 'https://api.drand.sh/52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971';

/** @param {Voucher} voucher */
export function placeHeadline(voucher) {
  const place = placeIn(voucher);
  return place && (current(state.sale) ? words.places[place][0] : common.notCurrent);
}

/** @param {Voucher} voucher */
export function placeView(voucher) {
  const [{ entry }, place, isCurrent] = [state, placeIn(voucher), Boolean(current(state.sale))];
  if (!entry || !place) return undefined;
  const [headline, advice] = words.places[place];
  return h(
    'section.card.stack.own',
    { 'data-key': 'place' },
    h('h2', { tabindex: -1 }, placeHeadline(voucher)),
    h('p', {}, isCurrent ? advice : common.lastKnown(formatTime(state.sale.asOf ?? 0), headline)),
    facts([
      [words.variant, variantOf(voucher, entry.variant_id)?.name],
      [words.ticket, formatCount(entry.ticket)],
      [common.quantity, entry.quantity > 1 && formatCount(entry.quantity)],
      [words.rank, entry.rank !== '0' && formatCount(entry.rank)],
      [words.ahead, isCurrent && (place === 'waiting' || place === 'lost') && formatCount(ahead(entry, voucher))],
    ]),
    isCurrent && isWaiting(place) && h('button.quiet', { onclick: () => leave(entry) }, words.leave),
  );
}

/** @param {Draw} draw @param {WaitlistEntry} entry */
function checkView(draw, entry) {
  const { check } = state;
  const running = typeof check === 'number';
  const onclick = async () => {
    if (running) return;
    change({ check: 0 });
    change({ check: await checkDraw(draw, entry, (done) => change({ check: done })) });
  };
  const finding = running ? undefined : check;
  return h(
    'div.stack',
    {},
    h('button', { onclick, 'aria-disabled': running && 'true' }, words.checkDraw),
    running && h('progress', { 'aria-label': words.checking, value: check }),
    h(
      finding?.kind.startsWith('sound') ? 'p.problem.good' : 'p.problem',
      { role: 'status' },
      finding && words.findings[finding.kind].replace('{rank}', formatCount(finding.rank ?? 0)),
    ),
  );
}

/** @param {Draw} draw */
const roundLink = ({ beacon_round }) =>
  h('a', { href: `${quicknet}/public/${beacon_round}`, target: '_blank', rel: 'noreferrer' }, words.round(beacon_round));

export function drawView() {
  const { draw, entry } = state;
  if (!draw || !credential.get()) return undefined;
  const wasDrawn = draw.hold_time && entry && entry.rank !== '0';
  return h(
    'section.card.stack.details',
    { 'data-key': 'draw' },
    h('h2', {}, words.fairness),
    h('p.hint', {}, draw.hold_time ? wasDrawn && words.fairnessAfter : words.fairnessBefore),
    draw.beacon_round !== '0' && h('p.hint', {}, words.beacon, ' ', roundLink(draw)),
    wasDrawn && checkView(draw, entry),
    facts([
      [words.commitment, h('code', {}, draw.commitment)],
      [words.seed, draw.seed && h('code', {}, draw.seed)],
      [words.source, draw.source],
      [words.publicValue, draw.public_value && h('code', {}, draw.public_value)],
      [words.entrants, draw.hold_time && formatCount(entrantsOf(draw, entry?.variant_id ?? 0))],
    ]),
  );
}
