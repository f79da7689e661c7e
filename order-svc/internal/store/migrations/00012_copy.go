package migrations

import "github.com/seckill/seckill/internal/mysqldb/schema"

var toSchema3 = []schema.Copy{{
	From: "schema2_orders", To: "orders", Key: "voucher_id, seq",
	Statements: []string{
		copyOrders, copyTerms, copyPayments, copyRefusedPayments, oweRefusedPayments, copyCodes,
		copyRedemptions, copyUndoneRedemptions,
		copyRefundRequests, copyRefunds, copyReplacements, copyMovements, listUncountedSales,
	},
	Joins: orderJoins,
	Agrees: schema.Same("copied", keptInOrders) + " AND " + schema.SameTimes + " AND " +
		schema.Same("t", "currency, payment_not_needed") + orderAgrees,
}, {
	// Its rows repeat what the orders say, so they are only checked.
	From: "schema2_payments", Key: "payment_ref",
	Joins: `LEFT JOIN codes c ON c.redeem_code = old.redeem_code
		LEFT JOIN payments p ON p.state = 1 AND p.order_id = old.order_id`,
	Agrees: `c.order_id = old.order_id AND old.payment_ref = COALESCE(p.payment_ref, CONCAT(x'ff', old.order_id))`,
}, {
	// Each reference that was refused has its one outcome by now.
	From: "schema2_orders", Key: "voucher_id, seq",
	Joins:  "LEFT JOIN " + refusedPayments + " ON TRUE LEFT JOIN payments p ON p.payment_ref = CAST(j.ref AS BINARY)",
	Agrees: "old.refused_payments IS NULL OR p.state IS NOT NULL",
}, {
	From: "schema2_feed", To: "feed", Key: "singleton",
	Statements: []string{
		`INSERT INTO feed (` + keptInFeed + `, published_through, complete_time)
		SELECT ` + keptInFeed + `, last_number, COALESCE(complete_time, NOW(6)) FROM {chunk}`,
		// The stop for this change is an outage. Schema 2 had no heartbeat, so it counts from the last sign of life.
		`INSERT INTO heartbeat (singleton, beat_time)
		SELECT 1, MAX(seen) FROM (SELECT publish_time AS seen FROM feed UNION ALL SELECT MAX(create_time) FROM schema2_orders
			UNION ALL SELECT MAX(change_time) FROM event_runs WHERE number = 0) AS signs`,
		`INSERT INTO waiting_runs (` + keptInRuns + `) SELECT ` + keptInRuns + ` FROM event_runs WHERE number = 0`,
		`DELETE event_runs FROM event_runs JOIN waiting_runs USING (` + keptInRuns + `) WHERE number = 0`,
		// An order in transit has an id that is not known here. Its seconds are those of a replica's clock.
		`INSERT INTO order_ids (singleton, claimed_through)
		SELECT 1, GREATEST(COALESCE(MAX(id), 0), TIMESTAMPDIFF(SECOND, '2026-01-01', NOW() + INTERVAL 1 MINUTE) * 4294967296) FROM orders`,
	},
	Joins: "LEFT JOIN feed f ON TRUE",
	Agrees: schema.Same("f", keptInFeed) + " AND f.published_through = old.last_number" +
		" AND NOT EXISTS (SELECT 1 FROM event_runs WHERE number = 0)",
}, {
	From: "schema2_recall_marks", To: "recall_marks", Key: "voucher_id, user_id",
	Statements: []string{`INSERT INTO recall_marks (` + keptInMarks + `, cause)
		SELECT ` + keptInMarks + `, IF(user_id = '', 4, 5) FROM {chunk}`},
	Joins:  "LEFT JOIN recall_marks m ON m.voucher_id = old.voucher_id AND m.user_id = old.user_id",
	Agrees: schema.Same("m", keptInMarks),
}, {
	From: "schema2_recall_sweeps", To: "recall_sweeps", Key: "voucher_id, digest",
	Statements: []string{`INSERT INTO recall_sweeps (` + keptInSweeps + `, swept_through, cause)
		SELECT ` + keptInSweeps + `, swept_seq, IF(user_ids = 'null', 4, 5) FROM {chunk}`},
	Joins:  "LEFT JOIN recall_sweeps s ON s.voucher_id = old.voucher_id AND s.digest = old.digest",
	Agrees: schema.Same("s", keptInSweeps+", swept_seq AS swept_through"),
},
	schema.PlainCopy("schema2_webhook_retries", "webhook_retries", "webhook_id AS endpoint_id, event_id",
		"webhook_id AS endpoint_id, event_id, order_id, body, attempts, given_up, due_time"),
}

const (
	keptInMarks  = "voucher_id, user_id, request_id, actor"
	keptInSweeps = "voucher_id, digest, user_ids, request_id, actor, last_seq, done"
	keptInFeed   = "singleton, id, publish_time, dropped_through, dropped_time"
	keptInRuns   = "id, size, units, voucher_id, type, from_status, to_status, last_seq, change_time, changes"
	keptInOrders = `voucher_id, seq, id, user_id, purchase_number, request_id, quantity,
		terms_version, status, cancel_reason, owes_unit, version, event_time, update_time`

	copyOrders = `INSERT INTO orders (` + keptInOrders + `, returned_units, refunded_amount, records,
			sold_deadline_us, create_us, deadline_us, origin, origin_id)
		SELECT ` + keptInOrders + `, IF(status = 4 OR status = 6 AND use_time IS NULL, quantity, 0),
			IF(status = 6 AND payment_ref <> '', pay_value, NULL),
			(payment_ref <> '') + 2 * (redeem_code <> '')
			+ 4 * (use_time IS NOT NULL OR undone_redemptions IS NOT NULL) + 8 * (refund_requests IS NOT NULL)
			+ 16 * (refund_time IS NOT NULL) + 32 * (replacement_id <> 0),
			TIMESTAMPDIFF(MICROSECOND, '1970-01-01', sold_deadline), ` + schema.TimesAsMicros + ", " +
		schema.OriginInRequestID + ` FROM {chunk}`

	// Terms that no order has yet are left behind, since their price is not known here. A purchase fetches them again.
	copyTerms = `INSERT INTO terms (voucher_id, terms_version, unit_price, currency, payment_not_needed,
			shop_id, title, rules, unit_value, redeem_begin_time, redeem_end_time)
		SELECT sold.*, t.shop_id, t.title, t.rules, t.actual_value, t.redeem_begin_time, t.redeem_end_time
		FROM (SELECT voucher_id, terms_version, MAX(pay_value DIV quantity), MAX(currency), MAX(payment_not_needed)
			FROM {chunk} GROUP BY voucher_id, terms_version) AS sold
		LEFT JOIN schema2_terms t ON t.voucher_id = sold.voucher_id AND t.terms_version = sold.terms_version
		ON DUPLICATE KEY UPDATE terms_version = terms.terms_version`

	copyPayments = `INSERT INTO payments (voucher_id, order_id, version, payment_ref, state, pay_type, amount, currency, create_time)
		SELECT voucher_id, id, version, payment_ref, 1, pay_type, pay_value, currency, pay_time FROM {chunk} WHERE payment_ref <> ''`

	// A reference could have several outcomes. One that paid wins, and otherwise the first refusal. Each refusal had an
	// event, so its number is a version that no refund of the order has. One without a sum is left for a person.
	copyRefusedPayments = `INSERT INTO payments (voucher_id, order_id, version, payment_ref, state, pay_type, amount, currency,
			refusal, cause, create_time)
		SELECT voucher_id, id, IF(sum IS NULL, 0, number), ref, IF(sum IS NULL, 3, 2), type, sum, currency, reason, why, seen FROM (
			SELECT voucher_id, id, j.number, j.ref, j.type, currency, j.reason, COALESCE(j.cause, '') AS why,
				COALESCE(j.amount, IF(payment_not_needed, NULL, pay_value)) AS sum, COALESCE(event_time, create_time) AS seen
			FROM {chunk}, ` + refusedPayments + ` WHERE refused_payments IS NOT NULL
		) AS refused
		WHERE NOT EXISTS (SELECT 1 FROM schema2_payments paid WHERE paid.payment_ref = CAST(ref AS BINARY))
		ON DUPLICATE KEY UPDATE state = payments.state`

	oweRefusedPayments = `INSERT INTO refunds (voucher_id, order_id, version, payment_ref, amount, currency, origin, state, create_time)
		SELECT p.voucher_id, p.order_id, p.version, p.payment_ref, p.amount, p.currency, 5, 3, p.create_time
		FROM {chunk} STRAIGHT_JOIN payments p ON p.state = 2 AND p.order_id = old.id
		WHERE old.refused_payments IS NOT NULL AND p.amount > 0`

	refusedPayments = `JSON_TABLE(CONVERT(old.refused_payments USING utf8mb4), '$[*]' COLUMNS (number FOR ORDINALITY,
		ref ` + text + ` PATH '$.ref', type INT PATH '$.type', amount BIGINT PATH '$.amount',
		reason ` + text + ` PATH '$.reason', cause ` + text + ` PATH '$.cause')) AS j`

	copyCodes = `INSERT INTO codes (voucher_id, order_id, version, redeem_code)
		SELECT voucher_id, id, version, redeem_code FROM {chunk} WHERE redeem_code <> ''`

	copyRedemptions = `INSERT INTO redemptions (voucher_id, order_id, version, request_id, quantity, create_time)
		SELECT voucher_id, id, version, redeem_request_id, quantity, use_time FROM {chunk} WHERE use_time IS NOT NULL`

	copyUndoneRedemptions = `INSERT INTO redemptions (voucher_id, order_id, version, request_id, quantity, undone_version)
		SELECT voucher_id, id, version, j.item, quantity, version
		FROM {chunk}, JSON_TABLE(CONVERT(old.undone_redemptions USING utf8mb4), ` + items + `) AS j
		WHERE undone_redemptions IS NOT NULL`

	// Schema 2 kept the reason of the last request only.
	copyRefundRequests = `INSERT INTO refund_requests (voucher_id, order_id, version, number, request_id, reason, quantity)
		SELECT voucher_id, id, version, j.number, j.item,
			IF(j.number = JSON_LENGTH(CONVERT(refund_requests USING utf8mb4)), refund_reason, ''), quantity
		FROM {chunk}, JSON_TABLE(CONVERT(old.refund_requests USING utf8mb4), ` + items + `) AS j
		WHERE refund_requests IS NOT NULL`

	copyRefunds = `INSERT INTO refunds (voucher_id, order_id, version, payment_ref, amount, currency, quantity, used_units,
			origin, state, create_time, request_id, reason)
		SELECT old.voucher_id, id, old.version, payment_ref, IF(payment_ref = '', 0, pay_value), currency, old.quantity,
			IF(use_time IS NULL, 0, old.quantity), 0, IF(payment_ref = '' OR pay_value = 0, 0, 3), refund_time,
			COALESCE(last.request_id, ''), refund_reason
		FROM {chunk} LEFT JOIN refund_requests last
			ON last.order_id = old.id AND last.number = JSON_LENGTH(CONVERT(old.refund_requests USING utf8mb4))
		WHERE refund_time IS NOT NULL`

	// Statements reach back to before the change. An order's id tells its rows from those of any other.
	copyMovements = `INSERT INTO movements (voucher_id, publish_time, number, paid_amount, paid_units, refunded_amount, refunded_units,
			redeemed_amount, redeemed_units)
		SELECT voucher_id, moment, -id, SUM(paid * pay_value), SUM(paid * quantity),
			SUM(refunded * (payment_ref <> '') * pay_value), SUM(refunded * quantity), SUM(used * pay_value), SUM(used * quantity)
		FROM (SELECT voucher_id, id, pay_value, quantity, payment_ref, paid, refunded, used,
				CASE WHEN paid THEN IF(payment_ref = '', NULL, pay_time) WHEN refunded THEN refund_time ELSE use_time END AS moment
			FROM {chunk}, (SELECT 1 AS paid, 0 AS refunded, 0 AS used UNION ALL SELECT 0, 1, 0 UNION ALL SELECT 0, 0, 1) AS kinds
		) AS steps WHERE moment IS NOT NULL GROUP BY voucher_id, moment, id`

	copyReplacements = `INSERT INTO replacements (voucher_id, order_id, version, replacement_id)
		SELECT voucher_id, id, version, replacement_id FROM {chunk} WHERE replacement_id <> 0`

	listUncountedSales = `INSERT INTO uncounted_sales (voucher_id)
		SELECT DISTINCT voucher_id FROM {chunk} WHERE EXISTS (SELECT 1 FROM schema2_feed WHERE complete_time IS NULL)
		ON DUPLICATE KEY UPDATE voucher_id = uncounted_sales.voucher_id`

	text  = "VARCHAR(128) CHARACTER SET utf8mb4"
	items = "'$[*]' COLUMNS (number FOR ORDINALITY, item " + text + " PATH '$')"
)

// These two put an old order together again from its new rows.
const (
	orderJoins = `LEFT JOIN orders copied ON copied.voucher_id = old.voucher_id AND copied.seq = old.seq
		LEFT JOIN terms t ON t.voucher_id = old.voucher_id AND t.terms_version = old.terms_version
		LEFT JOIN payments p ON p.state = 1 AND p.order_id = old.id
		LEFT JOIN codes c ON c.order_id = old.id
		LEFT JOIN redemptions u ON u.order_id = old.id AND u.undone_version = 0
		LEFT JOIN refunds r ON r.order_id = old.id AND r.origin = 0
		LEFT JOIN replacements x ON x.order_id = old.id`

	orderAgrees = `
		AND old.pay_value = t.unit_price * copied.quantity
		AND old.sold_deadline <=> TIMESTAMP '1970-01-01 00:00:00' + INTERVAL copied.sold_deadline_us MICROSECOND
		AND old.cancel_time <=> IF(copied.status = 4, copied.update_time, NULL)
		AND old.payment_ref = COALESCE(p.payment_ref, '') AND old.pay_type = COALESCE(p.pay_type, 0)
		AND old.pay_time <=> IF(t.payment_not_needed, old.create_time, p.create_time)
		AND old.redeem_code = COALESCE(c.redeem_code, '')
		AND old.redeem_request_id = COALESCE(u.request_id, '') AND old.use_time <=> u.create_time
		AND old.refund_time <=> r.create_time
		AND old.replacement_id = COALESCE(x.replacement_id, 0)
		AND IF(old.undone_redemptions IS NULL, TRUE, JSON_LENGTH(CONVERT(old.undone_redemptions USING utf8mb4)) =
			(SELECT COUNT(*) FROM redemptions n WHERE n.order_id = old.id AND n.undone_version > 0))
		AND IF(old.refund_requests IS NULL, old.refund_reason = '', JSON_LENGTH(CONVERT(old.refund_requests USING utf8mb4)) =
			(SELECT COUNT(*) FROM refund_requests n WHERE n.order_id = old.id))`
)
