// Gets QR codes from the gateway.

import { untilAnswered } from '../shared/retry.js';
import { notify } from './state.js';

/** @type {Map<string, string>} A blob's URL for each redeem code, empty while it is on its way. */
const pictures = new Map();

/** @param {string} code */
async function draw(code) {
  const response = await fetch('/drop/qr', { method: 'POST', body: code });
  if (!response.ok) throw new Error(response.statusText);
  pictures.set(code, URL.createObjectURL(await response.blob()));
}

/**
 * Returns the picture's URL once it is there. The code can be typed meanwhile.
 * @param {string} code
 */
export function pictureOf(code) {
  if (!pictures.has(code)) {
    pictures.set(code, '');
    untilAnswered(
      () => draw(code),
      () => {},
    ).then(notify);
  }
  return pictures.get(code);
}
