// The buyer's place in a waiting list or a draw, and the check of that draw.

import { hasPassed } from '../shared/clock.js';
import { facts, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { leave } from './actions.js';
import { checkDraw } from './draw-check.js';
import { change, state } from './state.js';
import { words } from './words.js';

/**
 * Returns a headline and its explanation, or nothing once an order has taken the entry's place.
 * @returns {string[] | undefined}
 */
export function standing() {
  const { entry, draw, orders } = state;
  const { places } = words;
  switch (entry?.state) {
    case 'WAITLIST_STATE_WAITING':
      if (entry.rank !== '0') return state.drawIsSettled ? places.lost : places.offering;
      if (!draw || draw.hold_time || Date.parse(entry.join_time) >= Date.parse(draw.close_time)) return places.waiting;
      return draw.source && hasPassed(draw.close_time) ? places.awaitingValue : places.entered;
    case 'WAITLIST_STATE_OFFERED':
      return orders.some(({ id }) => id === entry.order_id) ? undefined : places.offered;
    case 'WAITLIST_STATE_CLOSED':
      return entry.rank === '0' ? places.closed : places.lostForGood;
    case 'WAITLIST_STATE_AT_LIMIT':
      return places.atLimit;
    case 'WAITLIST_STATE_REVOKED':
      return places.revoked;
    default:
      return undefined;
  }
}

export function placeView() {
  const [{ entry }, told] = [state, standing()];
  if (!entry || !told) return undefined;
  const waits = entry.state === 'WAITLIST_STATE_WAITING';
  return h(
    'section.card.stack.own',
    { 'data-key': 'place' },
    h('h2', { tabindex: -1 }, told[0]),
    h('p', {}, told[1]),
    facts([
      [words.ticket, formatCount(entry.ticket)],
      [words.quantity, entry.quantity > 1 && formatCount(entry.quantity)],
      [words.rank, entry.rank !== '0' && formatCount(entry.rank)],
      [words.ahead, (told === words.places.waiting || told === words.places.lost) && formatCount(entry.ahead)],
    ]),
    waits && h('button.quiet', { onclick: () => leave(entry) }, words.leave),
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

export function drawView() {
  const { draw, entry } = state;
  if (!draw) return undefined;
  const wasDrawn = draw.hold_time && entry && entry.rank !== '0';
  return h(
    'section.card.stack.details',
    { 'data-key': 'draw' },
    h('h2', {}, words.fairness),
    h('p.hint', {}, draw.hold_time ? wasDrawn && words.fairnessAfter : words.fairnessBefore),
    wasDrawn && checkView(draw, entry),
    facts([
      [words.commitment, h('code', {}, draw.commitment)],
      [words.seed, draw.seed && h('code', {}, draw.seed)],
      [words.source, draw.source],
      [words.publicValue, draw.public_value && h('code', {}, draw.public_value)],
      [words.entrants, draw.hold_time && formatCount(draw.entrants)],
    ]),
  );
}
