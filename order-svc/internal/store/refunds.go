package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	refundDetails = `payment_ref, amount, currency, quantity, used_units, origin, state, provider_ref, create_time, sent_time,
		request_id, reason, asked_quantity, asked_amount, keep_off_sale, already_sent`
	refundColumns = "voucher_id, order_id, version, " + refundDetails
)

func refundFields(r *order.Refund) []any {
	return []any{
		&r.VoucherID, &r.OrderID, &r.Version, &r.PaymentRef, &r.Amount, &r.Currency, &r.Quantity, &r.UsedUnits, &r.Origin, &r.State,
		&r.ProviderRef, &r.CreateTime, (*optionalTime)(&r.SentTime),
		&r.Asked.RequestID, &r.Asked.Reason, &r.Asked.Quantity, &r.Asked.Amount, &r.Asked.KeepOffSale, &r.Asked.AlreadySent,
	}
}

func refundRow(r *order.Refund) mysqldb.Row {
	return mysqldb.Row{
		r.VoucherID, r.OrderID, r.Version, r.PaymentRef, r.Amount, r.Currency, r.Quantity, r.UsedUnits, r.Origin, r.State,
		r.ProviderRef, r.CreateTime, optionalTime(r.SentTime),
		r.Asked.RequestID, r.Asked.Reason, r.Asked.Quantity, r.Asked.Amount, r.Asked.KeepOffSale, r.Asked.AlreadySent,
	}
}

// Refund implements payment.Orders.
func (s *Store) Refund(ctx context.Context, id order.RefundID) (order.Refund, error) {
	return mysqldb.QueryOne(ctx, s.saleWaits, reason.NotFound.Errorf("there is no refund %s", id), refundFields,
		"SELECT "+refundColumns+" FROM refunds WHERE order_id = ? AND version = ? AND state <> ?",
		id.OrderID, id.Version, order.NothingOwed)
}

// ConfirmRefund marks a refund as sent, and returns it. It keeps the first time and the first reference that it was given.
func (s *Store) ConfirmRefund(ctx context.Context, id order.RefundID, providerRef string) (order.Refund, error) {
	_, err := mysqldb.Exec(ctx, s.saleWaits, `UPDATE refunds
		SET state = ?, sent_time = COALESCE(sent_time, NOW(6)), provider_ref = IF(provider_ref = '', ?, provider_ref)
		WHERE order_id = ? AND version = ? AND state <> ?`, order.RefundSent, providerRef, id.OrderID, id.Version, order.NothingOwed)
	if err != nil {
		return order.Refund{}, err
	}
	return s.Refund(ctx, id)
}

// RefundCursor is a refund's place in a list.
type RefundCursor struct {
	CreateMicros int64
	order.RefundID
}

// Refunds returns up to limit, oldest first. The state NothingOwed selects all that are owed.
func (s *Store) Refunds(ctx context.Context, scope Scope, state order.RefundState, after RefundCursor, limit int) ([]order.Refund, error) {
	inState := mysqldb.Cond("state <> ?", order.NothingOwed)
	if state != order.NothingOwed {
		inState = mysqldb.Cond("state = ?", state)
	}
	walk := mysqldb.Walk[order.Refund]{
		Range: refunds("by_time", mysqldb.Where{}), Key: []string{"create_time", "order_id", "version"},
		Filter: mysqldb.All(scope.where(), inState), Columns: refundColumns, Fields: refundFields,
	}
	place := mysqldb.Place{time.UnixMicro(after.CreateMicros).UTC(), after.OrderID, after.Version}
	if scope.ShopID != 0 && scope.VoucherID == 0 && scope.OrderID == 0 {
		ids, err := vouchersOfShop(ctx, s.pools.Reads, scope.ShopID)
		if len(ids) == 0 {
			return nil, err
		}
		own := refunds("by_voucher", mysqldb.OfVouchers(ids))
		if count, err := own.Count(ctx, s.pools.Scans, mysqldb.Window); err == nil && count < mysqldb.Window {
			walk.Range, walk.Filter = own, inState
			return walk.Sorted(ctx, s.pools.Scans, place, limit)
		}
	}
	switch {
	case scope.OrderID != 0:
		walk.Range = refunds("PRIMARY", Scope{OrderID: scope.OrderID}.where())
		return walk.Sorted(ctx, s.pools.Reads, place, limit)
	case state == order.RefundDue, state != order.NothingOwed && scope.VoucherID == 0: // few are due, as a rule
		walk.Range = refunds("by_state", inState)
	case scope.VoucherID != 0:
		walk.Range = refunds("by_voucher", Scope{VoucherID: scope.VoucherID}.where())
	}
	return walk.Page(ctx, s.pools.Scans, place, limit)
}

func refunds(index string, where mysqldb.Where) mysqldb.Range {
	return mysqldb.Range{Table: "refunds", Index: index, Where: where}
}

// OldestDueRefund returns how long it has been due, or 0.
func (s *Store) OldestDueRefund(ctx context.Context) (time.Duration, error) {
	return mysqldb.QueryOne(ctx, s.pools.Background, nil, mysqldb.Column[time.Duration],
		`SELECT TIMESTAMPDIFF(MICROSECOND, create_time, NOW(6)) * 1000 FROM refunds FORCE INDEX (by_state)
		WHERE state = ? ORDER BY create_time LIMIT 1`, order.RefundDue)
}
