package checker

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

func (w *Witness) readOrders(ctx context.Context, owner func(int64) *Voucher) error {
	records, err := w.readRecords(ctx)
	if err != nil {
		return err
	}
	var (
		voucher       int64
		row           Order
		changed, paid sql.NullTime
		recalled      bool
	)
	return each(ctx, w.orders, `SELECT o.voucher_id, o.variant_id, id, user_id, o.request_id, FROM_UNIXTIME(create_us * 0.000001),
		update_time, COALESCE(p.payment_ref, ''), COALESCE(p.amount, 0), status, unit_price * o.quantity, o.quantity,
		FROM_UNIXTIME(deadline_us * 0.000001), cancel_reason = 3, cancel_reason IN (4, 5),
		IF(payment_not_needed, FROM_UNIXTIME(create_us * 0.000001), p.create_time),
		EXISTS (SELECT 1 FROM refund_requests r WHERE r.voucher_id = o.voucher_id AND r.order_id = o.id)
		FROM orders o JOIN terms t ON t.voucher_id = o.voucher_id AND t.terms_version = o.terms_version AND t.variant_id = o.variant_id
		LEFT JOIN payments p ON p.voucher_id = o.voucher_id AND p.state = 1 AND p.order_id = o.id`,
		[]any{
			&voucher, &row.Variant, &row.ID, &row.User, &row.Request, &row.Created, &changed, &row.PaymentRef, &row.Paid, &row.Status,
			&row.Price, &row.Quantity, &row.Deadline, &row.Expired, &recalled, &paid, &row.RefundAsked,
		}, func() {
			o, since := row, records[row.ID]
			o.PayTime, o.Used, o.Redemptions, o.Recalled = paid.Time, since.Used, since.Redemptions, since.Recalled
			o.Refunded, o.RefundedUnits, o.RefundedBy = since.Refunded, since.RefundedUnits, since.RefundedBy
			o.Parts, o.Died = splitLast(since.Parts, o.Quantity)
			if o.Status == Cancelled {
				o.Cancelled, o.Died = true, changed.Time
			}
			if recalled {
				o.Recalled = o.Died
			}
			owner(voucher).Orders = append(owner(voucher).Orders, o)
		})
}

// readRecords adds up each order's redemptions and refunds.
func (w *Witness) readRecords(ctx context.Context) (map[int64]Order, error) {
	var (
		id, amount, units, returned int64
		request                     string
		at                          time.Time
		recalled                    bool
		records                     = map[int64]Order{}
	)
	redemptionsErr := each(ctx, w.orders,
		"SELECT order_id, request_id, create_time FROM redemptions WHERE undone_version = 0 ORDER BY version",
		[]any{&id, &request, &at}, func() {
			o := records[id]
			o.Redemptions, o.Used = append(o.Redemptions, request), at
			records[id] = o
		})
	refundsErr := each(ctx, w.orders, `SELECT order_id, request_id, create_time, amount, quantity,
		IF(keep_off_sale, 0, quantity - used_units), origin IN (3, 4) FROM refunds WHERE origin <> 5 ORDER BY version`,
		[]any{&id, &request, &at, &amount, &units, &returned, &recalled}, func() {
			o := records[id]
			o.RefundedBy, o.Refunded, o.RefundedUnits = append(o.RefundedBy, request), o.Refunded+amount, o.RefundedUnits+units
			if returned > 0 {
				o.Parts = append(o.Parts, Return{at, returned})
			}
			if recalled && o.Recalled.IsZero() {
				o.Recalled = at
			}
			records[id] = o
		})
	return records, errors.Join(redemptionsErr, refundsErr)
}

func (w *Witness) readRefunds(ctx context.Context, owner func(int64) *Voucher) error {
	var (
		voucher int64
		r       StoredRefund
	)
	return each(ctx, w.orders, `SELECT voucher_id, CONCAT(order_id, '-', version), payment_ref, provider_ref, amount, state = 1, origin = 6,
		create_time FROM refunds WHERE amount > 0`,
		[]any{&voucher, &r.ID, &r.PaymentRef, &r.ProviderRef, &r.Amount, &r.Due, &r.ForLapse, &r.Created}, func() {
			owner(voucher).Refunds = append(owner(voucher).Refunds, r)
		})
}
