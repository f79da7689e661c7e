package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// ExtendAll keeps every order of a voucher from expiring before a deadline, and returns how many it has given that deadline.
// The reprieve comes first, so it also covers an order that is in transit or locked, and the rest after a crash.
func (s *Store) ExtendAll(ctx context.Context, voucherID int64, caller order.Actor, deadline time.Time) (extended int64, err error) {
	if _, err := mysqldb.Exec(ctx, s.saleWaits, `INSERT INTO reprieves (voucher_id, begin_time, end_time) VALUES (?, NOW(6), ?)
		ON DUPLICATE KEY UPDATE begin_time = IF(end_time > NOW(6), begin_time, NOW(6)), end_time = GREATEST(end_time, VALUES(end_time))`, voucherID, deadline); err != nil {
		return 0, err
	}
	last, err := LastSequence(ctx, s.saleWaits, voucherID)
	if err != nil {
		return 0, err
	}
	walk := mysqldb.Walk[order.Entry]{
		Range: orders("PRIMARY", mysqldb.If(true, "voucher_id = ? AND seq <= ?", voucherID, last)), Key: []string{"seq"},
		Filter: mysqldb.If(true, "status = ? AND pay_deadline < ?", order.Unpaid, deadline), Columns: entryColumns, Fields: entryFields,
	}
	for after := mysqldb.Place(nil); ; {
		page, err := walk.Page(ctx, s.pools.Scans, after, protocol.MaxBatch)
		if err != nil || len(page) == 0 {
			return extended, err
		}
		changed, err := s.Sweep(ctx, wire.Each(page, func(e order.Entry) int64 { return e.OrderID }), caller, order.Extend(deadline))
		if err != nil {
			return extended, err
		}
		extended += int64(len(slices.DeleteFunc(changed, func(o order.Order) bool { return o.Status != order.Unpaid })))
		after = mysqldb.Place{page[len(page)-1].Sequence}
	}
}

// noteReprieves reads nothing unless an order is about to expire.
func noteReprieves(ctx context.Context, tx mysqldb.Session, locked map[int64]order.Order, now time.Time) error {
	overdueOf := map[int64][]order.Order{}
	for _, o := range locked {
		if o.Overdue(now) {
			overdueOf[o.VoucherID] = append(overdueOf[o.VoucherID], o)
		}
	}
	if len(overdueOf) == 0 {
		return nil
	}
	type reprieve struct {
		voucherID  int64
		begin, end time.Time
	}
	reprieves, err := mysqldb.Query(ctx, tx, func(r *reprieve) []any { return []any{&r.voucherID, &r.begin, &r.end} },
		"SELECT voucher_id, begin_time, end_time FROM reprieves WHERE voucher_id IN ("+mysqldb.Repeat("?", len(overdueOf))+")",
		mysqldb.Args(slices.Collect(maps.Keys(overdueOf)))...)
	for _, r := range reprieves {
		for _, o := range overdueOf[r.voucherID] {
			if o.Deadline.After(r.begin) { // an earlier one had expired already, swept or not
				o.Reprieve = r.end
				locked[o.OrderID] = o
			}
		}
	}
	return err
}
