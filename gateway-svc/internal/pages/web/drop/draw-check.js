// Repeats a draw's arithmetic, so that an entrant need not take the server's word.

import { stored } from '../shared/store.js';
import { hasherAfter, sha256Hex } from './sha256.js';

/** @typedef {{kind: 'sound' | 'soundButUnnoted' | 'commitmentChanged' | 'wrongSeed' | 'wrongRank', rank?: number}} Finding */

/** How long to compute before the page gets a turn, in milliseconds. */
const slice = 25;

/**
 * It outlasts the tab, since a draw may be days away.
 * @param {Draw} draw
 * @returns {ReturnType<typeof stored<string>>}
 */
const noted = (draw) => stored(`drop:${draw.voucher_id}:commitment`, 'localStorage');

/**
 * Keeps the first commitment that an entrant sees. One seen after the draw would prove nothing.
 * @param {Draw} draw
 */
export function noteCommitment(draw) {
  if (!draw.hold_time && !noted(draw).get()) noted(draw).set(draw.commitment);
}

/** @param {Draw} draw @param {number} variant */
export const entrantsOf = (draw, variant) => draw.variant_entrants[variant] ?? draw.entrants;

/**
 * A ticket's rank is one more than the number of lower hashes, so nothing is sorted or kept.
 * @param {Pick<Draw, 'voucher_id' | 'seed' | 'public_value' | 'entrants'> & {variant_id?: number}} draw
 * @param {Int64} ticket
 * @param {(done: number) => void} onProgress
 */
export async function rankOf(draw, ticket, onProgress) {
  const subject = draw.variant_id ? `v2\n${draw.voucher_id}\n${draw.variant_id}` : `v1\n${draw.voucher_id}`;
  const hash = hasherAfter(`seckill-draw-${subject}\n${draw.seed}\n${draw.public_value}\n`);
  const own = hash(ticket).slice();
  const entrants = Number(draw.entrants); // at most five million
  let rank = 1;
  for (let other = 1, pauseAt = performance.now() + slice; other <= entrants; other++) {
    const theirs = hash(String(other));
    let word = 0;
    while (word < 7 && theirs[word] === own[word]) word++;
    if (theirs[word] >>> 0 < own[word] >>> 0) rank++;
    if (other % 1024 === 0 && performance.now() > pauseAt) {
      onProgress(other / entrants);
      await new Promise((resolve) => setTimeout(resolve));
      pauseAt = performance.now() + slice;
    }
  }
  return rank;
}

/**
 * @param {Draw} draw one that is held
 * @param {WaitlistEntry} entry
 * @param {(done: number) => void} onProgress
 * @returns {Promise<Finding>}
 */
export async function checkDraw(draw, entry, onProgress) {
  const seenAtEntry = noted(draw).get();
  if (seenAtEntry && seenAtEntry !== draw.commitment) return { kind: 'commitmentChanged' };
  if (sha256Hex(draw.seed) !== draw.commitment) return { kind: 'wrongSeed' };
  const { variant_id, ticket } = entry;
  const rank = await rankOf({ ...draw, variant_id, entrants: entrantsOf(draw, variant_id) }, ticket, onProgress);
  if (String(rank) !== entry.rank) return { kind: 'wrongRank', rank };
  return { kind: seenAtEntry ? 'sound' : 'soundButUnnoted', rank };
}
