// A sale's timeline as bars.

import { fill, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatDuration } from './input.js';
import { counted } from './totals.js';
import { exactlyWhen, zone } from './zone.js';

/** Keeps the first few bars narrow. */
const fewestSlots = 30;

/** @param {string} tag @param {import('../shared/dom.js').Attributes} attributes @param {Child[]} children */
const svg = (tag, attributes, ...children) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/**
 * A round number that the peak fits under, and whose half is whole.
 * @param {number} peak
 */
function ceiling(peak) {
  const power = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= peak && top % 2 === 0) ?? peak;
}

/** @param {SaleStats} stats */
export function chart({ timeline, interval = '1s' }) {
  if (timeline.length === 0) return h('p.empty', {}, 'The chart begins with the first order.');
  const counts = timeline.map(({ orders }) => Number(orders)); // a sale has at most a billion units
  const [peak, slots, step] = [Math.max(...counts), Math.max(counts.length, fewestSlots), 1000 * Number.parseFloat(interval)];
  const top = ceiling(peak);
  /** @type {Intl.DateTimeFormatOptions} */
  const precision = step * slots > 43_200_000 ? { month: 'short', day: 'numeric' } : { second: '2-digit' };
  const timeAt = (/** @type {number} */ slot) =>
    new Date(Date.parse(timeline[0].begin_time) + slot * step).toLocaleString('en', {
      timeZone: zone(),
      hourCycle: 'h23',
      hour: '2-digit',
      minute: '2-digit',
      ...precision,
    });
  const caption = `Each bar is ${formatDuration(interval)}. The busiest had ${counted(peak, 'order')}, at ${exactlyWhen(timeline[counts.indexOf(peak)].begin_time)}.`;
  const bars = counts.map((count, i) =>
    svg('rect', { x: i + 0.1, y: top - count, width: 0.8, height: count }, svg('title', {}, `${timeAt(i)}: ${counted(count, 'order')}`)),
  );
  return h(
    'figure.chart',
    {},
    h('div.scale', { 'aria-hidden': 'true' }, ...[top, top / 2, 0].map((count) => h('span', {}, formatCount(count)))),
    svg(
      'svg',
      {
        viewBox: `0 0 ${slots} ${top}`,
        preserveAspectRatio: 'none',
        role: 'img',
        'aria-label': `Orders from ${timeAt(0)} to ${timeAt(counts.length)}`,
      },
      ...bars,
    ),
    h('div.times', { 'aria-hidden': 'true' }, ...[0, slots / 2, slots].map((slot) => h('span', {}, timeAt(slot)))),
    h('figcaption.hint', {}, caption),
  );
}
