import { serverNow } from '../shared/clock.js';
import { h } from '../shared/dom.js';
import { words } from './words.js';

/**
 * @param {string} label
 * @param {Timestamp} time on the server's clock
 */
export function countdown(label, time) {
  const seconds = Math.max(Math.ceil((Date.parse(time) - serverNow()) / 1000), 0);
  const parts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const cells = parts.map((count, i) => h('span', {}, h('b', {}, String(count).padStart(2, '0')), ` ${words.units[i]} `));
  return h('div.countdown', { role: 'timer' }, h('p', {}, label), h('p.digits', {}, ...cells.slice(parts[0] > 0 ? 0 : 1)));
}
