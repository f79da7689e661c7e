package store

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

func getOrder(ctx context.Context, session mysqldb.Session, id int64) (order.Order, error) {
	return selectOrder(ctx, session, order.NotFound(id), "WHERE id = ?", id)
}

// selectOrder is selectOrders for at most one. Without it, it returns the error missing, which may be nil.
func selectOrder(ctx context.Context, session mysqldb.Session, missing error, clauses string, args ...any) (order.Order, error) {
	orders, err := selectOrders(ctx, session, clauses, args...)
	if len(orders) == 0 {
		return order.Order{}, cmp.Or(err, missing)
	}
	return orders[0], err
}

// readAsSold returns some orders as they were when they were placed, by voucher and sequence number.
func readAsSold(
	ctx context.Context, session mysqldb.Session, sequencesOf map[int64][]int64,
) (map[int64]map[int64]order.Order, error) {
	if len(sequencesOf) == 0 {
		return nil, nil
	}
	wanted := mysqldb.Among("seq", sequencesOf)
	rows, err := mysqldb.Query(ctx, session, entryFields,
		"SELECT "+entryColumns+" FROM orders FORCE INDEX (PRIMARY) WHERE TRUE"+wanted.SQL, wanted.Args...)
	if err != nil {
		return nil, err
	}
	if err := addTerms(ctx, session, rows); err != nil {
		return nil, err
	}
	byVoucher := map[int64]map[int64]order.Order{}
	for voucherID, sequences := range sequencesOf {
		byVoucher[voucherID] = make(map[int64]order.Order, len(sequences))
	}
	for _, r := range rows {
		byVoucher[r.VoucherID][r.Sequence] = order.New(r.Entry, r.Price)
	}
	return byVoucher, nil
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

// WithID returns one order.
func (l Lookups) WithID(ctx context.Context, id int64) (order.Order, error) {
	return getOrder(ctx, l.pool, id)
}

// WithCode returns the order that has this redeem code, or the zero Order.
func (l Lookups) WithCode(ctx context.Context, code string) (order.Order, error) {
	return selectOrder(ctx, l.pool, nil, "WHERE id = (SELECT order_id FROM codes WHERE redeem_code = ?)", code)
}

// PaidBy returns the order that a payment has paid, or the zero Order.
func (l Lookups) PaidBy(ctx context.Context, paymentRef string) (order.Order, error) {
	return selectOrder(ctx, l.pool, nil,
		"WHERE id = (SELECT order_id FROM payments WHERE payment_ref = ? AND state = ?)", paymentRef, order.Matched)
}
