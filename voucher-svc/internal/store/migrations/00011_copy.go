package migrations

import "github.com/seckill/seckill/internal/mysqldb/schema"

var toSchema3 = []schema.Copy{{
	From: "schema2_vouchers", To: "vouchers", Key: "id",
	Statements: []string{
		`INSERT INTO vouchers (` + keptInVouchers + `, draw_needs_value)
		SELECT ` + keptInVouchers + `, LENGTH(draw_source) > 0 FROM {chunk}`,
		`INSERT INTO descriptions (voucher_id, ` + movedToDescriptions + `) SELECT id, ` + movedToDescriptions + ` FROM {chunk}`,
		`INSERT INTO creation_claims (voucher_id, request_id) SELECT id, request_id FROM {chunk}`,
	},
	Joins: `LEFT JOIN vouchers v ON v.id = old.id LEFT JOIN descriptions d ON d.voucher_id = old.id
		LEFT JOIN creation_claims c ON c.voucher_id = old.id`,
	Agrees: schema.Same("v", keptInVouchers) + " AND " + schema.Same("d", movedToDescriptions) + " AND " + schema.Same("c", "request_id"),
}, {
	From: "schema2_ledger", To: "ledger", Key: "voucher_id, seq",
	Statements: []string{
		`INSERT INTO ledger (` + keptInLedger + `, returned_units, create_us, deadline_us, origin, origin_id)
		SELECT ` + keptInLedger + `, quantity * restored, ` + schema.TimesAsMicros + ", " + schema.OriginInRequestID + ` FROM {chunk}`,
	},
	Joins: `LEFT JOIN ledger copied ON copied.voucher_id = old.voucher_id AND copied.seq = old.seq
		LEFT JOIN descriptions d ON d.voucher_id = old.voucher_id`,
	Agrees: schema.Same("copied", keptInLedger) + " AND " + schema.SameTimes + " AND " +
		schema.Same("d", "currency, payment_not_needed") + `
		AND old.pay_value = d.pay_value * old.quantity AND old.restored = (copied.returned_units = old.quantity)`,
},
	schema.PlainCopy("schema2_settlements", "settlements", "voucher_id", "voucher_id, settled_seq AS settled_through"),
	schema.PlainCopy("schema2_adjustments", "adjustments", "voucher_id, request_id", "voucher_id, request_id, delta, create_time"),
	schema.PlainCopy("schema2_adjustments", "adjustment_claims", "request_id", "request_id, voucher_id"),
	schema.PlainCopy("schema2_tickets", "tickets", "voucher_id, ticket",
		"voucher_id, ticket, user_id, latest, quantity, state, order_id, join_time"),
}

const (
	keptInVouchers = `id, shop_id, begin_time, end_time, redeem_end_time, per_user_limit, max_quantity, payment_window_ns,
		terms_version, admission, draw_time, paused, hidden, cancelled, has_bars, total_stock, remaining_stock, last_seq,
		initial_stock, unsettled, waiting, wanted_units, last_ticket, entrants, served_place`
	movedToDescriptions = `request_digest, title, subtitle, rules, external_ref, pay_value, currency,
		payment_not_needed, actual_value, redeem_begin_time, offer_window_ns, waitlist_limit,
		draw_source, draw_seed, draw_value`
	keptInLedger = `voucher_id, seq, order_id, user_id, purchase_number, request_id, quantity, terms_version`
)
