// The pages' modules that need no browser.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { formatDuration, parseAmount, parseCount, parseDuration } from '../../gateway-svc/internal/pages/web/console/input.js';
import { fromWallTime } from '../../gateway-svc/internal/pages/web/console/zone.js';
import { rankOf } from '../../gateway-svc/internal/pages/web/drop/draw-check.js';
import { sha256Hex } from '../../gateway-svc/internal/pages/web/drop/sha256.js';

test('an amount is read as it is typed, or refused with the cause', () => {
  for (const typed of [
    '1299.5',
    '1299,50',
    '1.299,50',
    '1,299.50',
    '1\u202f299,50 €',
    '€1’299.50',
    'eur 1299.500',
    '１２９９．５',
    '\u200e1299。5 ',
  ]) {
    assert.equal(parseAmount(typed, 'EUR'), '129950', typed);
  }
  for (const [typed, currency, amount] of [
    ['1,299', 'JPY', '1299'],
    ['￥80', 'CNY', '8000'],
    ['80元', 'CNY', '8000'],
    ['1.299', 'KWD', '1299'],
    ['1.500.000', 'IDR', '150000000'],
    ['1,29,999', 'INR', '12999900'],
    [',5', 'EUR', '50'],
    ['92233720368547758.07', 'USD', '9223372036854775807'],
  ]) {
    assert.equal(parseAmount(typed, currency), amount, typed);
  }
  for (const [typed, currency, cause] of [
    ['19.999', 'EUR', 'two ways'],
    ['1,299', 'KWD', 'two ways'],
    ['0.999', 'EUR', 'too many decimals'],
    ['19.5', 'JPY', 'too many decimals'],
    ['$5', 'EUR', 'not this sale’s currency'],
    ['-5', 'EUR', 'negative'],
    ['1.2.3', 'EUR', 'must be an amount'],
    ['19 99', 'EUR', 'must be an amount'],
    ['1e3', 'EUR', 'must be an amount'],
    ['92233720368547758.08', 'USD', 'too large'],
  ]) {
    assert.throws(() => parseAmount(typed, currency), new RegExp(cause), typed);
  }
});

test('counts and lengths of time are read as they are typed', () => {
  assert.deepEqual(
    ['1 000', '+5', '−5', '007'].map((typed) => parseCount(typed, -5, 1000)),
    ['1000', '5', '-5', '7'],
  );
  for (const typed of ['1.5', '1001', '', 'ten']) assert.throws(() => parseCount(typed, 0, 1000), /from 0 to 1,000/, typed);
  for (const typed of ['90m', '1,5 hours', '1H30M', formatDuration('5400s')]) assert.equal(parseDuration(typed), '5400s', typed);
  for (const typed of ['15', '1 month', '1h30', '-5m']) assert.throws(() => parseDuration(typed), /with its unit/, typed);
  assert.throws(() => parseDuration('366d'), /365 days/);
});

test('a time is read in its zone, unless the clocks skip or repeat it', () => {
  assert.equal(fromWallTime('2027-03-28T03:00', 'Europe/Berlin'), '2027-03-28T01:00:00.000Z');
  assert.equal(fromWallTime('2027-01-01T00:00', 'Asia/Kathmandu'), '2026-12-31T18:15:00.000Z');
  assert.throws(() => fromWallTime('2027-03-28T02:30', 'Europe/Berlin'), /does not exist/);
  assert.throws(() => fromWallTime('2027-10-31T02:30', 'Europe/Berlin'), /comes twice/);
  assert.throws(() => fromWallTime('0027-01-01T00:00', 'UTC'), /from 1970/);
});

/** @param {string} text */
const reference = (text) => createHash('sha256').update(text).digest('hex');

test('SHA-256 and a draw’s ranks agree with Node’s own, at every length of a block', async () => {
  for (let length = 0; length < 130; length++) {
    const draw = { voucher_id: '7', seed: '5e'.repeat(32), public_value: `é${'x'.repeat(length)}`, entrants: '120' };
    assert.equal(sha256Hex(draw.public_value), reference(draw.public_value));
    const hashes = Array.from({ length: 120 }, (_, i) => reference(`seckill-draw-v1\n7\n${draw.seed}\n${draw.public_value}\n${i + 1}`));
    assert.equal(await rankOf(draw, '42', () => {}), hashes.toSorted().indexOf(hashes[41]) + 1);
  }
});
