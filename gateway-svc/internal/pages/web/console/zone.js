// The time zone in which the console shows and reads every time.

import { formatTime } from '../shared/format.js';
import { stored } from '../shared/store.js';
import { InputError } from './input.js';

const day = 86_400_000;

/** @type {ReturnType<typeof stored<string>>} */
export const chosenZone = stored('console:zone', 'localStorage');

export const zone = () => chosenZone.get() ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;

export const zones = () => [...new Set([zone(), 'UTC', ...Intl.supportedValuesOf('timeZone')])].sort();

/** @param {Timestamp | undefined} time */
export const when = (time) => time && formatTime(time, { timeZone: zone() });

/** @param {Timestamp | undefined} time */
export const exactlyWhen = (time) => time && formatTime(time, { timeZone: zone(), second: '2-digit' });

/**
 * What the zone's clocks show at an instant, as a datetime-local input writes it.
 * @param {number} instant
 * @param {string} timeZone
 */
export function toWallTime(instant, timeZone) {
  const two = '2-digit';
  const format = new Intl.DateTimeFormat('en', {
    timeZone,
    hourCycle: 'h23',
    year: 'numeric',
    month: two,
    day: two,
    hour: two,
    minute: two,
  });
  const part = Object.fromEntries(format.formatToParts(instant).map(({ type, value }) => [type, value]));
  return `${part.year}-${part.month}-${part.day}T${part.hour}:${part.minute}`;
}

/**
 * @param {string} wallTime
 * @param {string} timeZone
 * @returns {Timestamp}
 */
export function fromWallTime(wallTime, timeZone) {
  const asIfUtc = Date.parse(`${wallTime}Z`);
  if (!(asIfUtc >= 0 && /^\d{4}-/.test(wallTime))) throw new InputError('must be a date and a time, from 1970 to 9999');
  const offsets = [asIfUtc - day, asIfUtc + day].map((near) => Date.parse(`${toWallTime(near, timeZone)}Z`) - near);
  const instants = [...new Set(offsets)].map((offset) => asIfUtc - offset).filter((instant) => toWallTime(instant, timeZone) === wallTime);
  if (instants.length === 0) throw new InputError(`does not exist in ${timeZone}, where the clocks go forward then`);
  if (instants.length > 1) throw new InputError(`comes twice in ${timeZone}, where the clocks go back then; give it in UTC`);
  return new Date(instants[0]).toISOString();
}
