// Reads server-sent events. EventSource cannot send a header, so this uses fetch.
import { ApiError, send } from './api.js';

/** The server sends something every five seconds. */
const silenceOfDeadStream = 15_000;

/**
 * Reads until the stream ends or the tab is hidden: over HTTP/1.1 a browser has six connections for all its tabs.
 * @param {string} path
 * @param {(kind: string, data: string) => void} onEvent the kind is 'message' unless the server names one, and 'comment' for a comment
 * @param {AbortController} stop
 */
export async function readEvents(path, onEvent, stop) {
  const abort = () => stop.abort();
  let watchdog = setTimeout(abort, silenceOfDeadStream);
  document.addEventListener('visibilitychange', abort, { signal: stop.signal });
  try {
    const { body } = await send(path, { signal: stop.signal });
    const reader = /** @type {NonNullable<typeof body>} */ (body).pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader.read(), unfinished = ''; !chunk.done; chunk = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(abort, silenceOfDeadStream);
      const events = (unfinished + chunk.value).split('\n\n');
      unfinished = events.pop() ?? '';
      for (const event of events) {
        const data = /(?:^|\n)data: ([^\n]*)/.exec(event)?.[1] ?? '';
        const kind = /(?:^|\n)event: (\S+)/.exec(event)?.[1] ?? (data ? 'message' : 'comment');
        if (kind === 'error') throw refusalIn(data);
        onEvent(kind, data);
      }
    }
  } finally {
    clearTimeout(watchdog);
    abort();
  }
}

/**
 * An event has no status, so only its reason tells a refusal from an outage.
 * @param {string} data
 */
export function refusalIn(data) {
  const { error } = JSON.parse(data);
  const isDecided = ['NOT_FOUND', 'INVALID_ARGUMENT', 'UNAUTHENTICATED', 'PERMISSION_DENIED'].includes(error.reason);
  return new ApiError(error, new Response(null, { status: isDecided ? 400 : 503 }));
}
