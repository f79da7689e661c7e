// SHA-256 (FIPS 180-4). crypto.subtle is missing without TLS, and its promise for each hash is slow for millions.

const primes = Array.from({ length: 310 }, (_, i) => i + 2).filter((n, _, all) => all.every((d) => d >= n || n % d > 0));
/** @param {number} root */
const fractionBits = (root) => (root % 1) * 2 ** 32;
const initial = Int32Array.from(primes.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));
const constants = Int32Array.from(primes, (prime) => fractionBits(Math.cbrt(prime)));
const schedule = new Int32Array(64);

/** @param {number} word @param {number} bits */
const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));

/** @param {Int32Array} state @param {DataView} bytes @param {number} offset of a block of 64 */
function compress(state, bytes, offset) {
  for (let i = 0; i < 16; i++) schedule[i] = bytes.getInt32(offset + 4 * i);
  for (let i = 16; i < 64; i++) {
    const x = schedule[i - 15];
    const y = schedule[i - 2];
    schedule[i] =
      schedule[i - 16] + (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + schedule[i - 7] + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
  }
  let [a, b, c, d, e, f, g, h] = [state[0], state[1], state[2], state[3], state[4], state[5], state[6], state[7]];
  for (let i = 0; i < 64; i++) {
    const first = (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + schedule[i]) | 0;
    const second = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
    h = g;
    g = f;
    f = e;
    e = (d + first) | 0;
    d = c;
    c = b;
    b = a;
    a = (first + second) | 0;
  }
  const sums = [a, b, c, d, e, f, g, h];
  for (let i = 0; i < 8; i++) state[i] += sums[i];
}

/**
 * Returns a function that hashes prefix followed by up to 32 ASCII characters. The prefix's whole blocks are hashed
 * only once. Each call overwrites the eight words that the last one returned.
 * @param {string} prefix
 */
export function hasherAfter(prefix) {
  const bytes = new TextEncoder().encode(prefix);
  const hashed = bytes.length - (bytes.length % 64);
  const [start, state, tail] = [initial.slice(), new Int32Array(8), new Uint8Array(128)];
  const tailView = new DataView(tail.buffer);
  for (let offset = 0; offset < hashed; offset += 64) compress(start, new DataView(bytes.buffer), offset);
  tail.set(bytes.subarray(hashed));

  return (/** @type {string} */ suffix) => {
    let end = bytes.length - hashed;
    for (let i = 0; i < suffix.length; i++) tail[end++] = suffix.charCodeAt(i);
    tail[end++] = 0x80;
    const padded = end > 56 ? 128 : 64;
    tail.fill(0, end, padded);
    tailView.setUint32(padded - 4, 8 * (bytes.length + suffix.length));
    state.set(start);
    for (let offset = 0; offset < padded; offset += 64) compress(state, tailView, offset);
    return state;
  };
}

/** @param {string} text */
export const sha256Hex = (text) => Array.from(hasherAfter(text)(''), (word) => (word >>> 0).toString(16).padStart(8, '0')).join('');
