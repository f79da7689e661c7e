// Follows the voucher. EventSource cannot send a header, so the stream is read with fetch.

import { asApiError, get, send } from '../shared/api.js';
import { noteServerTime } from '../shared/clock.js';
import { credential } from '../shared/credential.js';
import { backoff, jittered, sleep, untilVisible } from '../shared/retry.js';
import { change, dropToken, voucherPath } from './state.js';

/** The server sends something every five seconds. */
const silenceOfDeadStream = 15_000;

/** @param {{voucher: Voucher}} message */
const show = ({ voucher }) => change({ voucher, absence: undefined, saleIsStale: false });

/**
 * Reads until the stream ends or the tab is hidden: over HTTP/1.1 a browser has six connections for all its tabs.
 * @param {() => void} onMessage
 */
async function watch(onMessage) {
  const stop = new AbortController();
  const abort = () => stop.abort();
  let watchdog = setTimeout(abort, silenceOfDeadStream);
  document.addEventListener('visibilitychange', abort, { signal: stop.signal });
  try {
    const { body } = await send(`${voucherPath}/watch`, { signal: stop.signal });
    const reader = /** @type {NonNullable<typeof body>} */ (body).pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader.read(), unfinished = ''; !chunk.done; chunk = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(abort, silenceOfDeadStream);
      const lines = (unfinished + chunk.value).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines.filter((text) => text.startsWith('data:'))) {
        const message = JSON.parse(line.slice('data:'.length));
        if (message.error) return;
        noteServerTime(message.server_time);
        show(message);
        onMessage();
      }
    }
  } finally {
    clearTimeout(watchdog);
    abort();
  }
}

/**
 * Reads the voucher once, for when there is no stream to be had. It returns how long to wait besides.
 */
async function read() {
  try {
    show(await get(voucherPath));
    return 0;
  } catch (caught) {
    const error = asApiError(caught);
    if (error.undecided) {
      change({ saleIsStale: true });
      return error.retryAfter;
    }
    if (error.reason === 'UNAUTHENTICATED' && credential.get()) {
      dropToken();
      return 0;
    }
    change({ voucher: undefined, saleIsStale: false, absence: error.reason === 'UNAUTHENTICATED' ? 'private' : 'missing' });
    return 3000;
  }
}

export async function followSale() {
  for (let failures = 1; ; failures++) {
    await untilVisible();
    const error = asApiError(
      await watch(() => {
        failures = 1;
      }).catch((caught) => caught),
    );
    if (!document.hidden) await sleep(backoff(error, failures) + jittered(await read()));
  }
}
