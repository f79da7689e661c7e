package migrations

import "github.com/seckill/seckill/internal/mysqldb/schema"

var toSchema3 = []schema.Copy{{
	From: "schema2_orders", To: "orders", Key: "voucher_id, seq",
	Statements: []string{
		copyOrders, copyTerms, copyPayments, copyRefusedPayments, copyCodes, copyRedemptions, copyUndoneRedemptions,
		copyRefundRequests, copyRefunds, copyReplacements, listUncountedSales,
	},
	Joins: orderJoins,
	Agrees: schema.Same("copied", keptInOrders) + " AND " + schema.SameTimes + " AND " +
		schema.Same("t", "currency, payment_not_needed") + orderAgrees,
}, {
	// Its rows repeat what the orders say, so they are only checked.
	From: "schema2_payments", Key: "payment_ref",
	Joins: `LEFT JOIN codes c ON c.redeem_code = old.redeem_code
		LEFT JOIN payments p ON p.order_id = old.order_id AND p.paid`,
	Agrees: `c.order_id = old.order_id AND old.payment_ref = COALESCE(p.payment_ref, CONCAT(x'ff', old.order_id))`,
}, {
	From: "schema2_feed", To: "feed", Key: "singleton",
	Statements: []string{
		`INSERT INTO feed (` + keptInFeed + `, published_through, complete_time)
		SELECT ` + keptInFeed + `, last_number, COALESCE(complete_time, NOW(6)) FROM {chunk}`,
		// The stop for this change is an outage. Schema 2 had no heartbeat, so it counts from the last sign of life.
		`INSERT INTO heartbeat (singleton, beat_time)
		SELECT 1, MAX(seen) FROM (SELECT publish_time AS seen FROM feed UNION ALL SELECT MAX(create_time) FROM schema2_orders
			UNION ALL SELECT MAX(change_time) FROM event_runs WHERE number = 0) AS signs`,
		// An order in transit has an id that is not known here. Its seconds are those of a replica's clock.
		`INSERT INTO order_ids (singleton, claimed_through)
		SELECT 1, GREATEST(COALESCE(MAX(id), 0), TIMESTAMPDIFF(SECOND, '2026-01-01', NOW() + INTERVAL 1 MINUTE) * 4294967296) FROM orders`,
	},
	Joins:  "LEFT JOIN feed f ON TRUE",
	Agrees: schema.Same("f", keptInFeed) + " AND f.published_through = old.last_number",
},
	schema.PlainCopy("schema2_recall_sweeps", "recall_sweeps", "voucher_id, digest",
		"voucher_id, digest, user_ids, request_id, actor, last_seq, swept_seq AS swept_through, done"),
	schema.PlainCopy("schema2_webhook_retries", "webhook_retries", "webhook_id AS endpoint_id, event_id",
		"webhook_id AS endpoint_id, event_id, order_id, body, attempts, given_up, due_time"),
}

const (
	keptInFeed   = "singleton, id, publish_time, dropped_through, dropped_time"
	keptInOrders = `voucher_id, seq, id, user_id, purchase_number, request_id, quantity,
		terms_version, status, cancel_reason, owes_unit, version, event_time, update_time`

	copyOrders = `INSERT INTO orders (` + keptInOrders + `, returned_units, records,
			sold_deadline_us, create_us, deadline_us, origin, origin_id)
		SELECT ` + keptInOrders + `, IF(status = 4 OR status = 6 AND use_time IS NULL, quantity, 0),
			(payment_ref <> '' OR refused_payments IS NOT NULL) + 2 * (redeem_code <> '')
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

	copyPayments = `INSERT INTO payments (voucher_id, order_id, version, payment_ref, paid, pay_type, amount, create_time)
		SELECT voucher_id, id, version, payment_ref, TRUE, pay_type, pay_value, pay_time FROM {chunk} WHERE payment_ref <> ''`

	copyRefusedPayments = `INSERT INTO payments (voucher_id, order_id, version, payment_ref, pay_type, amount, refusal, cause)
		SELECT voucher_id, id, version, j.ref, j.type, j.amount, j.reason, COALESCE(j.cause, '')
		FROM {chunk}, JSON_TABLE(CONVERT(old.refused_payments USING utf8mb4), '$[*]' COLUMNS (
			ref ` + text + ` PATH '$.ref', type INT PATH '$.type', amount BIGINT PATH '$.amount',
			reason ` + text + ` PATH '$.reason', cause ` + text + ` PATH '$.cause')) AS j
		WHERE refused_payments IS NOT NULL`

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

	copyRefunds = `INSERT INTO refunds (voucher_id, order_id, version, payment_ref, quantity, amount, origin, create_time)
		SELECT voucher_id, id, version, payment_ref, quantity, IF(payment_ref = '', 0, pay_value), 0, refund_time
		FROM {chunk} WHERE refund_time IS NOT NULL`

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
		LEFT JOIN payments p ON p.order_id = old.id AND p.paid
		LEFT JOIN codes c ON c.order_id = old.id
		LEFT JOIN redemptions u ON u.order_id = old.id AND u.undone_version = 0
		LEFT JOIN refunds r ON r.order_id = old.id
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
		AND IF(old.refused_payments IS NULL, TRUE, JSON_LENGTH(CONVERT(old.refused_payments USING utf8mb4)) =
			(SELECT COUNT(*) FROM payments n WHERE n.order_id = old.id AND n.paid IS NULL))
		AND IF(old.undone_redemptions IS NULL, TRUE, JSON_LENGTH(CONVERT(old.undone_redemptions USING utf8mb4)) =
			(SELECT COUNT(*) FROM redemptions n WHERE n.order_id = old.id AND n.undone_version > 0))
		AND IF(old.refund_requests IS NULL, old.refund_reason = '', JSON_LENGTH(CONVERT(old.refund_requests USING utf8mb4)) =
			(SELECT COUNT(*) FROM refund_requests n WHERE n.order_id = old.id))`
)
