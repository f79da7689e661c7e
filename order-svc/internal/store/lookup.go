package store

import (
	"context"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

func getOrder(ctx context.Context, session mysqldb.Session, id int64) (order.Order, error) {
	return mysqldb.QueryOne(ctx, session, order.NotFound(id), orderFields,
		"SELECT "+orderColumns+" FROM orders WHERE id = ?", id)
}

// readEntries returns the part of some orders that never changes, by voucher and sequence number.
func readEntries(
	ctx context.Context, session mysqldb.Session, sequencesOf map[int64][]int64,
) (map[int64]map[int64]order.Entry, error) {
	if len(sequencesOf) == 0 {
		return nil, nil
	}
	byVoucher := map[int64]map[int64]order.Entry{}
	for voucherID, sequences := range sequencesOf {
		byVoucher[voucherID] = make(map[int64]order.Entry, len(sequences))
	}
	wanted := mysqldb.AnyOf(slices.Collect(maps.Keys(sequencesOf)), "voucher_id = ? AND seq IN (?)",
		func(voucherID int64) mysqldb.Row { return mysqldb.Row{voucherID, sequencesOf[voucherID]} })
	entries, err := mysqldb.Query(ctx, session, entryFields,
		"SELECT "+entryColumns+" FROM orders FORCE INDEX (PRIMARY) WHERE TRUE"+wanted.SQL, wanted.Args...)
	for _, e := range entries {
		byVoucher[e.VoucherID][e.Sequence] = e
	}
	return byVoucher, err
}

// lastSequence returns the highest sequence number among a voucher's orders, or 0.
func lastSequence(ctx context.Context, session mysqldb.Session, voucherID int64) (int64, error) {
	return mysqldb.QueryOne(ctx, session, nil, mysqldb.Column[int64],
		"SELECT seq FROM orders FORCE INDEX (PRIMARY) WHERE voucher_id = ? ORDER BY seq DESC LIMIT 1", voucherID)
}

// Lookups finds single orders.
type Lookups struct{ pool *mysqldb.Pool }

// ForReader returns Lookups for a caller who changes nothing.
func (s *Store) ForReader() Lookups { return Lookups{s.pools.Reads} }

// ForChange returns Lookups for a payment or a redemption, which no reader may hold up.
func (s *Store) ForChange() Lookups { return Lookups{s.saleWaits} }

// PaidBy implements payment.Orders.
func (s *Store) PaidBy(ctx context.Context, paymentRef string) (order.Order, error) {
	return s.ForChange().PaidBy(ctx, paymentRef)
}

// WithID returns one order.
func (l Lookups) WithID(ctx context.Context, id int64) (order.Order, error) {
	return getOrder(ctx, l.pool, id)
}

// WithCode returns the order that has this redeem code, or the zero Order.
func (l Lookups) WithCode(ctx context.Context, code string) (order.Order, error) {
	return l.byPayment(ctx, "redeem_code", code)
}

// PaidBy returns the order that a payment has paid, or the zero Order.
func (l Lookups) PaidBy(ctx context.Context, paymentRef string) (order.Order, error) {
	return l.byPayment(ctx, "payment_ref", paymentRef)
}

func (l Lookups) byPayment(ctx context.Context, column, value string) (order.Order, error) {
	return mysqldb.QueryOne(ctx, l.pool, nil, orderFields,
		"SELECT "+orderColumns+" FROM orders WHERE id = (SELECT order_id FROM payments WHERE payments."+column+" = ?)",
		value)
}
