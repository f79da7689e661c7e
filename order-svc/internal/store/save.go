package store

import (
	"context"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// Save implements order.Orders. Concurrent callers share one INSERT.
func (s *Store) Save(ctx context.Context, orders []order.Order) ([]order.Order, error) {
	stored, err := s.inserts(ctx, orders)
	if err != nil && reason.Of(err) == "" { // a full queue too: the units are taken, so it is too late to refuse
		return nil, reason.Outage("the database", err)
	}
	return stored, err
}

func (s *Store) saveTogether(ctx context.Context, orders []order.Order) ([]order.Order, error) {
	stored, _, err := s.insert(ctx, s.pools.Sale, orders)
	return stored, err
}

// SaveAll is Save for a job. It returns how many were new.
func (s *Store) SaveAll(ctx context.Context, orders []order.Order) (written int64, err error) {
	stored, written, err := s.insert(ctx, s.pools.Background, orders)
	for i := 0; err == nil && i < len(orders); i++ {
		err = orders[i].CheckStored(stored[i])
	}
	return written, err
}

// insert returns, for each order, the one that is stored under its id. It gives a code to those that are born paid.
func (s *Store) insert(ctx context.Context, pool *mysqldb.Pool, fresh []order.Order) (stored []order.Order, written int64, err error) {
	var bornPaid []*order.Order
	for i := range fresh {
		if o := &fresh[i]; o.PaymentNotNeeded {
			bornPaid = append(bornPaid, o)
		}
	}
	code, err := s.codes.reserve(ctx, pool, len(bornPaid))
	if err != nil {
		return nil, 0, err
	}
	for i, o := range bornPaid {
		o.RedeemCode = code(i)
	}
	if len(bornPaid) == 0 {
		written, err = insertRows(ctx, pool, fresh)
	} else {
		err = mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) error {
			if written, err = insertRows(ctx, tx, fresh); err != nil {
				return err
			}
			return recordFirstCodes(ctx, tx, bornPaid, written == int64(len(fresh)))
		})
	}
	if err != nil || written == int64(len(fresh)) {
		return fresh, written, err
	}
	// Some were there already, and may have been paid or cancelled since.
	stored, err = readStored(ctx, pool, xslices.Map(fresh, func(o order.Order) orderKey { return orderKey{o.VoucherID, o.OrderID} }))
	return stored, written, err
}

func insertRows(ctx context.Context, session mysqldb.Session, orders []order.Order) (written int64, err error) {
	// Nobody could pay a late order until now.
	var storeTime driver.Value
	if slices.ContainsFunc(orders, func(o order.Order) bool { return time.Since(o.CreateTime) > order.MinOutage }) {
		if storeTime, err = mysqldb.QueryOne(ctx, session, nil, mysqldb.Column[time.Time], "SELECT NOW(6)"); err != nil {
			return 0, err
		}
	}
	rows := make([]mysqldb.Row, len(orders))
	for i := range orders {
		rows[i] = newRow(&orders[i], storeTime)
	}
	return newOrders.Insert(ctx, session, rows, "id = id")
}

// recordFirstCodes leaves out the orders that were there already, or are listed twice, since they have their code.
func recordFirstCodes(ctx context.Context, tx mysqldb.Session, orders []*order.Order, allNew bool) error {
	if allNew {
		return recordCodes(ctx, tx, orders)
	}
	theirs := ofOrders("order_id", orders)
	coded, err := mysqldb.Query(ctx, tx, mysqldb.Column[int64], "SELECT order_id FROM codes WHERE TRUE"+theirs.SQL, theirs.Args...)
	if err != nil {
		return err
	}
	var uncoded []*order.Order
	for _, o := range orders {
		if !slices.Contains(coded, o.OrderID) {
			uncoded, coded = append(uncoded, o), append(coded, o.OrderID)
		}
	}
	return recordCodes(ctx, tx, uncoded)
}
