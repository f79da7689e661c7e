// What a page has been told, and as of when. A page draws from these, so it cannot mistake an old answer for a new one.

import { asApiError } from './api.js';
import { serverNow } from './clock.js';

/** @import {ApiError} from './api.js' */

/**
 * @template T
 * @typedef {object} Known
 * @property {T} [value] the last answer; absent before the first
 * @property {number} [asOf] when it was last known to be true, in milliseconds on the server's clock
 * @property {ApiError} [doubt] why the page cannot tell whether it still is
 */

/** @type {Known<never>} */
export const unknown = {};

/**
 * @template T
 * @param {T} value what the server has just said
 * @returns {Known<T>}
 */
export const learned = (value) => ({ value, asOf: serverNow() });

/**
 * @template T
 * @param {Known<T>} known
 * @param {unknown} error why it could not be learned again
 * @returns {Known<T>}
 */
export const doubted = (known, error) => ({ ...known, doubt: asApiError(error) });

/** A stream speaks every five seconds, and a page without one reads about as often as this. */
const usualLife = 20_000;

/**
 * Returns why the page cannot vouch for a value, if it cannot. Silence is a reason too.
 * @template T
 * @param {Known<T>} known
 * @param {number} life in milliseconds
 */
export const doubtOf = ({ asOf, doubt }, life = usualLife) => doubt ?? (asOf && serverNow() - asOf > life ? asApiError(null) : undefined);

/**
 * Returns the value only if the page may show it as true, and offer actions that rest on it.
 * @template T
 * @param {Known<T>} known
 * @param {number} [life]
 */
export const current = (known, life) => (doubtOf(known, life) ? undefined : known.value);
