package store

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// Save implements order.Orders. Concurrent callers share one INSERT.
func (s *Store) Save(ctx context.Context, entries []order.Entry) ([]order.Order, error) {
	orders, err := s.inserts(ctx, entries)
	if err != nil && reason.Of(err) == "" { // a full queue too: the units are taken, so it is too late to refuse
		return nil, reason.Outage("the database", err)
	}
	return orders, err
}

func (s *Store) saveTogether(ctx context.Context, entries []order.Entry) ([]order.Order, error) {
	orders, _, err := insert(ctx, s.pools.Sale, entries)
	return orders, err
}

// SaveAll is Save for a job. It returns how many had no order.
func (s *Store) SaveAll(ctx context.Context, entries []order.Entry) (written int64, err error) {
	orders, written, err := insert(ctx, s.pools.Background, entries)
	for i := 0; err == nil && i < len(entries); i++ {
		err = entries[i].CheckStored(orders[i])
	}
	return written, err
}

// insert returns, for each entry, the order that is stored under its id.
func insert(
	ctx context.Context, pool *mysqldb.Pool, entries []order.Entry,
) (orders []order.Order, written int64, err error) {
	fresh := xslices.Map(entries, order.New)
	if !slices.ContainsFunc(entries, func(e order.Entry) bool { return e.PaymentNotNeeded }) {
		return insertRows(ctx, pool, fresh, false)
	}
	for i, o := range fresh {
		if o.PaymentNotNeeded {
			fresh[i].RedeemCode = order.NewRedeemCode()
		}
	}
	err = mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) error {
		if orders, written, err = insertRows(ctx, tx, fresh, true); err != nil {
			return err
		}
		var ours []order.Order // an order that was there already has its own code
		for i, o := range orders {
			if o.PaymentNotNeeded && o.RedeemCode == fresh[i].RedeemCode {
				ours = append(ours, o)
			}
		}
		return recordCodes(ctx, tx, ours)
	})
	return orders, written, err
}

func insertRows(
	ctx context.Context, session mysqldb.Session, orders []order.Order, somePaid bool,
) (_ []order.Order, written int64, err error) {
	columns := saleColumns + ", pay_deadline"
	if somePaid {
		columns += ", payment_not_needed, status, redeem_code, pay_time"
	}
	// Nobody could pay a late order until now.
	var storeTime time.Time
	if slices.ContainsFunc(orders, func(o order.Order) bool { return time.Since(o.CreateTime) > order.MinOutage }) {
		columns += ", late_store_time"
		storeTime, err = mysqldb.QueryOne(ctx, session, nil, mysqldb.Column[time.Time], "SELECT NOW(6)")
		if err != nil {
			return nil, 0, err
		}
	}
	rows := xslices.Map(orders, func(o order.Order) mysqldb.Row {
		row := mysqldb.Row{
			o.VoucherID, o.Sequence, o.OrderID, o.UserID, o.PurchaseNumber, o.RequestID, o.PayValue, o.Currency,
			o.CreateTime, o.TermsVersion, o.Quantity, o.PayDeadline,
		}
		if somePaid {
			row = append(row, o.PaymentNotNeeded, o.Status, o.RedeemCode, optionalTime(o.PayTime))
		}
		if !storeTime.IsZero() {
			row = append(row, storeTime)
		}
		return row
	})
	written, err = mysqldb.InsertRows(ctx, session, "orders ("+columns+")", rows, "id = id")
	if err != nil || written == int64(len(orders)) {
		return orders, written, err
	}
	// Some were there already, and may have been paid or cancelled since.
	ids := xslices.Map(orders, func(o order.Order) int64 { return o.OrderID })
	stored, err := getSeveral(ctx, session, ids)
	byID := indexByID(stored)
	return xslices.Map(ids, func(id int64) order.Order { return byID[id] }), written, err
}
