// Counts and times, in the page's language.

/** @param {Int64 | bigint | number} count */
export const formatCount = (count) => BigInt(count).toLocaleString(document.documentElement.lang);

/**
 * Always names the zone.
 * @param {Timestamp | number} time
 * @param {Intl.DateTimeFormatOptions} options
 */
export const formatTime = (time, options = {}) =>
  new Date(time).toLocaleString(document.documentElement.lang, {
    year: 'numeric',
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
    timeZoneName: 'short',
    ...options,
  });
