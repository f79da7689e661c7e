// Waits, so that a crowd which fails together does not come back together.

import { asApiError } from './api.js';

/** @import {ApiError} from './api.js' */

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Returns between once and twice as long.
 * @param {number} milliseconds
 */
export const jittered = (milliseconds) => milliseconds * (1 + Math.random());

/**
 * How long to wait: never less than the server asks.
 * @param {ApiError} error
 * @param {number} failures in a row, from 1
 */
export const backoff = (error, failures) => jittered(Math.max(error.retryAfter, Math.min(250 * 2 ** failures, 8000)));

/**
 * Repeats a request until it has an answer, which may be a refusal.
 * @template Reply
 * @param {() => Promise<Reply>} request
 * @param {(error: ApiError) => void} onRetry
 */
export async function untilAnswered(request, onRetry) {
  for (let failures = 1; ; failures++) {
    try {
      return await request();
    } catch (caught) {
      const error = asApiError(caught);
      if (!error.undecided) throw error;
      onRetry(error);
      await sleep(backoff(error, failures));
    }
  }
}

/** A hidden tab asks for nothing. */
export async function untilVisible() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
}
