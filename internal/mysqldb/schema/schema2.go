package schema

// OriginInRequestID is the columns origin and origin_id of a ledger entry or an order of schema 2,
// which had both in its request_id. In schema 1 a caller could choose any request_id.
const OriginInRequestID = `CASE
		WHEN NOT ` + namesOrigin + ` THEN 0
		WHEN request_id LIKE 'seckill:offer:waitlist:%' THEN 1 WHEN request_id LIKE 'seckill:offer:draw:%' THEN 2 ELSE 3 END,
	IF(` + namesOrigin + `, CAST(SUBSTRING_INDEX(request_id, ':', -1) AS SIGNED), 0)`

const namesOrigin = `(request_id LIKE 'seckill:%' AND CONVERT(request_id USING latin1) COLLATE latin1_bin
	REGEXP '^seckill:(offer:waitlist|offer:draw|replaces):([1-8]{0,1}[0-9]{1,18})$')`

// TimesAsMicros is the columns create_us and deadline_us of such a row.
const TimesAsMicros = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', create_time), TIMESTAMPDIFF(MICROSECOND, '1970-01-01', pay_deadline)"

// SameTimes is the condition that the table named copied has the old row's two times.
const SameTimes = `old.create_time = TIMESTAMP '1970-01-01 00:00:00' + INTERVAL copied.create_us MICROSECOND
	AND old.pay_deadline = TIMESTAMP '1970-01-01 00:00:00' + INTERVAL copied.deadline_us MICROSECOND`
