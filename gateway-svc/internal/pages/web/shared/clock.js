// The server's time. A device's own clock may be minutes off.

/** @type {number[]} How far the server's clock was ahead of ours, in its latest messages. */
let offsets = [];
let offsetOfDateHeader = 0;

/** @param {Timestamp | undefined} time */
export function noteServerTime(time) {
  if (time) offsets = [...offsets.slice(-4), Date.parse(time) - Date.now()];
}

/**
 * For a page whose replies have no server_time. This is right to a second.
 * @param {string | null} date
 */
export function noteDateHeader(date) {
  if (date) offsetOfDateHeader = Date.parse(date) - Date.now();
}

/** In milliseconds. Every message is late, so the largest offset is the truest, and no countdown ends early. */
export const serverNow = () => Date.now() + (offsets.length > 0 ? Math.max(...offsets) : offsetOfDateHeader);

/** @param {Timestamp} time */
export const hasPassed = (time) => Date.parse(time) <= serverNow();
