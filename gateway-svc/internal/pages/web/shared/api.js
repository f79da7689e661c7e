// Calls the public HTTP API.

import { noteDateHeader, noteServerTime } from './clock.js';
import { credential } from './credential.js';

/** A little more than the gateway's own deadline. */
const usualPatience = 12_000;

const undecidedReasons = ['NO_ANSWER', 'CREDENTIAL_LOST', 'PURCHASE_IN_PROGRESS'];

export class ApiError extends Error {
  /**
   * @param {{reason: string, message: string, metadata?: Record<string, string>}} error
   * @param {Response} [response] absent if none came
   */
  constructor({ reason, message, metadata = {} }, response) {
    super(message);
    this.reason = reason;
    this.metadata = metadata;
    this.retryAfter = 1000 * (Number(response?.headers.get('Retry-After')) || 0);
    /** Nothing is decided, and the same request should be sent again. */
    this.undecided = !response || response.status >= 500 || [408, 429].includes(response.status) || undecidedReasons.includes(reason);
  }
}

/** What a proxy or a hotel's network says in the gateway's place is no answer either. */
const noAnswer = { reason: 'NO_ANSWER', message: 'the server cannot be reached' };

const credentialLost = {
  reason: 'CREDENTIAL_LOST',
  message: 'a proxy or a CDN in front of the gateway removes the Authorization header',
};

/** @param {unknown} error */
export const asApiError = (error) => (error instanceof ApiError ? error : new ApiError(noAnswer));

/**
 * Returns a good response, or throws an ApiError.
 * @param {string} path
 * @param {RequestInit} init
 */
export async function send(path, init) {
  const key = credential.get();
  const response = await fetch(`${key ? '/v1' : '/v1/public'}${path}`, { ...init, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  noteDateHeader(response.headers.get('Date'));
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  if (key && body?.error?.metadata?.credential === 'missing') throw new ApiError(credentialLost, response);
  throw new ApiError(body?.error?.reason ? body.error : noAnswer, response);
}

/**
 * @template Reply
 * @param {'GET' | 'POST' | 'PATCH'} method
 * @param {string} path under /v1
 * @param {object} [body]
 * @param {number} patience in milliseconds
 * @returns {Promise<Reply>}
 */
export async function call(method, path, body, patience = usualPatience) {
  const stop = new AbortController(); // AbortSignal.timeout is too new for some buyers' browsers
  const timer = setTimeout(() => stop.abort(), patience);
  try {
    const reply = await (await send(path, { method, body: JSON.stringify(body), signal: stop.signal })).json();
    noteServerTime(reply.server_time);
    return reply;
  } catch (error) {
    throw asApiError(error);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {string} path
 * @param {Record<string, string>} filters empty ones are left out
 */
export function pathWith(path, filters) {
  const query = String(new URLSearchParams(Object.entries(filters).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

/**
 * @template Reply
 * @param {string} path
 * @param {Record<string, string>} filters
 * @returns {Promise<Reply>}
 */
export const get = (path, filters = {}) => call('GET', pathWith(path, filters));

/**
 * For a promise's catch: these refusals become undefined.
 * @param {string[]} reasons
 * @returns {(error: unknown) => undefined}
 */
export const ignoring =
  (...reasons) =>
  (error) => {
    if (!reasons.includes(asApiError(error).reason)) throw error;
  };

/** crypto.randomUUID would be missing on a page served without TLS. */
export const newRequestId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
