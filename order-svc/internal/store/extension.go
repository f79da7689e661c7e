package store

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// ExtendAll keeps every order of a voucher from expiring before a deadline, and returns how many it has
// given that deadline.
// It replaces the voucher's earlier extension, though an order keeps a deadline that it has been given.
// The extension's row comes first, so it also covers an order that is in transit or locked, and the rest after a crash.
func (s *Store) ExtendAll(
	ctx context.Context, voucherID int64, caller order.Actor, deadline time.Time,
) (extended int64, err error) {
	_, err = mysqldb.Exec(ctx, s.saleWaits,
		`INSERT INTO extensions (voucher_id, begin_time, end_time) VALUES (?, NOW(6), ?)
		ON DUPLICATE KEY UPDATE begin_time = IF(end_time > NOW(6), begin_time, NOW(6)), end_time = VALUES(end_time)`,
		voucherID, deadline)
	if err != nil {
		return 0, err
	}
	last, err := lastSequence(ctx, s.saleWaits, voucherID)
	if err != nil {
		return 0, err
	}
	walk := mysqldb.Walk[row]{
		Range: orders("PRIMARY", mysqldb.Cond("voucher_id = ? AND seq <= ?", voucherID, last)), Key: []string{"seq"},
		Filter:  mysqldb.Cond("status = ? AND deadline_us < ?", order.Unpaid, deadline.UnixMicro()),
		Columns: entryColumns, Fields: entryFields,
	}
	for after := mysqldb.Place(nil); ; {
		page, err := walk.Page(ctx, s.pools.Scans, after, protocol.MaxBatch)
		if err != nil || len(page) == 0 {
			return extended, err
		}
		changed, err := s.ChangeMany(ctx,
			xslices.Map(page, func(r row) int64 { return r.OrderID }), caller, order.Extend(deadline))
		if err != nil {
			return extended, err
		}
		extended += int64(len(slices.DeleteFunc(changed, func(o order.Order) bool { return o.Status != order.Unpaid })))
		after = mysqldb.Place{page[len(page)-1].Sequence}
	}
}

// ExtendedUntil returns the end of a voucher's extension, or zero if none is running.
func (s *Store) ExtendedUntil(ctx context.Context, voucherID int64) (time.Time, error) {
	return mysqldb.QueryOne(ctx, s.pools.Reads, nil, mysqldb.Column[time.Time],
		"SELECT end_time FROM extensions WHERE voucher_id = ? AND end_time > NOW(6)", voucherID)
}

// noteExtensions gives the locked orders their extensions.
// For a caller it reads nothing unless an order is about to expire, or to refuse an unmatched payment.
func noteExtensions(
	ctx context.Context, tx mysqldb.Session, m txMode, locked map[int64]order.Order, now time.Time,
) error {
	var concerned []order.Order
	for _, o := range locked {
		if o.Overdue(now) || o.Status == order.Unpaid && (m.forJob || o.Reference != nil) {
			concerned = append(concerned, o)
		}
	}
	if len(concerned) == 0 {
		return nil
	}
	extensions, err := readExtensions(ctx, tx, concerned, now)
	for _, o := range concerned {
		for _, e := range extensions {
			if e.Outage || e.voucherID == o.VoucherID {
				o.Extensions = append(o.Extensions, e.Extension)
			}
		}
		slices.SortFunc(o.Extensions, func(a, b order.Extension) int { return a.Begin.Compare(b.Begin) })
		locked[o.OrderID] = o
	}
	return err
}

// storedExtension is one voucher's or, if it is an outage, every voucher's.
type storedExtension struct {
	order.Extension
	voucherID int64
}

// readExtensions takes a heartbeat that has stopped for an outage that lasts until now.
// It is one statement, so that it cannot miss an outage that is just being ended.
func readExtensions(
	ctx context.Context, tx mysqldb.Session, orders []order.Order, now time.Time,
) ([]storedExtension, error) {
	oldest := slices.MinFunc(orders, func(a, b order.Order) int { return a.CreateTime.Compare(b.CreateTime) })
	voucherIDs := slices.Compact(slices.Sorted(slices.Values(xslices.Map(orders, func(o order.Order) int64 {
		return o.VoucherID
	}))))
	return mysqldb.Query(ctx, tx,
		func(e *storedExtension) []any { return []any{&e.voucherID, &e.Begin, &e.End, &e.Outage} },
		`SELECT 0, beat_time, CAST(? AS DATETIME(6)), TRUE FROM heartbeat WHERE beat_time < ?
		UNION ALL SELECT 0, begin_time, end_time, TRUE FROM outages WHERE end_time > ?
		UNION ALL SELECT voucher_id, begin_time, end_time, FALSE FROM extensions WHERE voucher_id IN (?)`,
		now, now.Add(-order.MinOutage), oldest.CreateTime, voucherIDs)
}
