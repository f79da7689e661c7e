package store

import (
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Each list of columns goes with the function below it, and is followed by a clock.
const (
	statementTime = "NOW(6)"
	// NOW is fixed when a statement starts; SYSDATE is read after the wait for the row's lock.
	lockTime = "SYSDATE(6)"
)

type optionalTime = mysqldb.OptionalTime

// countColumns are in vouchers and in variants.
const countColumns = "initial_stock, total_stock, remaining_stock, waiting, wanted_units, last_ticket, entrants, served_place"

func countFields(c *voucher.Counts) []any {
	return []any{
		&c.InitialStock, &c.TotalStock, &c.RemainingStock, &c.Waiting, &c.WantedUnits, &c.LastTicket, &c.Entrants, &c.ServedPosition,
	}
}

func countValues(c voucher.Counts) []any {
	return []any{c.InitialStock, c.TotalStock, c.RemainingStock, c.Waiting, c.WantedUnits, c.LastTicket, c.Entrants, c.ServedPosition}
}

var countSettings = strings.ReplaceAll(countColumns, ",", " = ?,") + " = ?"

// saleColumns are all in the table vouchers.
const saleColumns = countColumns + `, last_seq > 0, id, variant_count, last_seq, begin_time, end_time, redeem_end_time, draw_time,
	per_user_limit, max_quantity, payment_window_ns, terms_version, admission, paused, hidden, cancelled, has_bars, `

func saleFields(s *voucher.Sale) []any {
	return append(countFields(&s.Counts),
		&s.WasSold, &s.ID, &s.VariantCount, &s.LastSequence, &s.BeginTime, &s.EndTime,
		(*optionalTime)(&s.RedeemEndTime), (*optionalTime)(&s.DrawTime), &s.PerUserLimit, &s.MaxQuantity, &s.PaymentWindow,
		&s.TermsVersion, &s.Admission, &s.Paused, &s.Hidden, &s.Cancelled, &s.HasBars, &s.Now)
}

const (
	// withDescriptions reaches a voucher's own row first, so that a locking read waits there.
	withDescriptions = " STRAIGHT_JOIN descriptions ON descriptions.voucher_id = vouchers.id"
	withSettlements  = " LEFT JOIN settlements ON settlements.voucher_id = vouchers.id"
	fromVouchers     = " FROM vouchers" + withDescriptions

	voucherColumns = `shop_id, last_variant_id, draw_beacon, beacon_signature, refund_on_lapse, lapse > 0,
		title, subtitle, rules, external_ref, pay_value, currency, payment_not_needed, actual_value, redeem_begin_time,
		offer_window_ns, waitlist_limit, draw_source, draw_seed, draw_value, ` + saleColumns
)

func voucherFields(v *voucher.Voucher) []any {
	return append([]any{
		&v.ShopID, &v.LastVariantID, &v.Beacon, &v.BeaconSignature, &v.RefundOnLapse, &v.Lapsed,
		&v.Title, &v.Subtitle, &v.Rules, &v.ExternalRef, &v.PayValue, &v.Currency, &v.PaymentNotNeeded, &v.ActualValue,
		(*optionalTime)(&v.RedeemBeginTime), &v.OfferWindow, &v.WaitlistLimit, &v.DrawSource, &v.Seed, &v.PublicValue,
	}, saleFields(&v.Sale)...)
}

// The next two assign the columns that creating or updating a voucher decides, in each of its tables.

const saleSettings = `shop_id = ?, begin_time = ?, end_time = ?, redeem_end_time = ?, per_user_limit = ?, max_quantity = ?,
	payment_window_ns = ?, terms_version = ?, admission = ?, draw_needs_value = ?, draw_time = ?, paused = ?, hidden = ?,
	refund_on_lapse = ?, draw_beacon = ?, variant_count = ?`

func saleValues(v voucher.Voucher) []any {
	return []any{
		v.ShopID, v.BeginTime, v.EndTime, optionalTime(v.RedeemEndTime), v.PerUserLimit, v.MaxQuantity,
		v.PaymentWindow, v.TermsVersion, v.Admission, v.NeedsPublicValue(), optionalTime(v.DrawTime), v.Paused, v.Hidden,
		v.RefundOnLapse, v.Beacon, v.VariantCount,
	}
}

const descriptionSettings = `title = ?, subtitle = ?, rules = ?, external_ref = ?, pay_value = ?, currency = ?,
	payment_not_needed = ?, actual_value = ?, redeem_begin_time = ?, offer_window_ns = ?, waitlist_limit = ?,
	draw_source = ?, draw_seed = ?, draw_value = ?, beacon_signature = ?, last_variant_id = ?`

func descriptionValues(v voucher.Voucher) []any {
	return []any{
		v.Title, v.Subtitle, v.Rules, v.ExternalRef, v.PayValue, v.Currency,
		v.PaymentNotNeeded, v.ActualValue, optionalTime(v.RedeemBeginTime), v.OfferWindow, v.WaitlistLimit,
		v.DrawSource, v.Seed, v.PublicValue, v.BeaconSignature, v.LastVariantID,
	}
}
