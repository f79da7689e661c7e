// The server's time. A device's own clock may be minutes off, and be corrected at any moment, so the time since the
// server's last message is measured with performance.now().

/** @type {number[]} The server's clock less performance.now(), in its latest messages. */
let offsets = [];
let offsetOfDateHeader = Date.now() - performance.now();

/** @param {Timestamp | undefined} time */
export function noteServerTime(time) {
  if (time) offsets = [...offsets.slice(-4), Date.parse(time) - performance.now()];
}

/**
 * For a page whose replies have no server_time. This is right to a second.
 * @param {string | null} date
 */
export function noteDateHeader(date) {
  if (date) offsetOfDateHeader = Date.parse(date) - performance.now();
}

/** In milliseconds. Every message is late, so the largest offset is the truest, and no countdown ends early. */
export const serverNow = () => Math.floor(performance.now() + (offsets.length > 0 ? Math.max(...offsets) : offsetOfDateHeader));

/** @param {Timestamp} time */
export const hasPassed = (time) => Date.parse(time) <= serverNow();
