package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// ReadHeartbeat also returns MySQL's time. Like a payment, it waits while the table of orders is locked against writes.
func (s *Store) ReadHeartbeat(ctx context.Context) (last order.Heartbeat, now time.Time, err error) {
	last, err = mysqldb.QueryOne(ctx, s.pools.Background, nil,
		func(h *order.Heartbeat) []any { return []any{(*optionalTime)(&h.Time), &h.OutagePending, &now} },
		"SELECT beat_time, outage_pending, NOW(6) FROM heartbeat WHERE NOT EXISTS (SELECT 1 FROM orders WHERE id = 0 FOR UPDATE)")
	return last, now, err
}

// MoveHeartbeat does nothing if another replica has moved it first, so a stalled one cannot make up an outage.
func (s *Store) MoveHeartbeat(ctx context.Context, from, to time.Time) error {
	_, err := mysqldb.Exec(ctx, s.pools.Background,
		"UPDATE heartbeat SET beat_time = ? WHERE beat_time <=> ?", to, optionalTime(from))
	return err
}

// EndOutage is MoveHeartbeat for a gap that buyers get back. It reports whether this call was the one to end it.
func (s *Store) EndOutage(ctx context.Context, begin, end time.Time) (ended bool, err error) {
	err = mysqldb.Transact(ctx, s.pools.Background, func(tx mysqldb.Session) error {
		moved, err := mysqldb.Exec(ctx, tx,
			"UPDATE heartbeat SET beat_time = ?, outage_pending = TRUE WHERE beat_time = ?", end, begin)
		ended = moved > 0
		if err != nil || !ended {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "INSERT INTO outages (begin_time, end_time) VALUES (?, ?)", begin, end)
		return err
	})
	return ended, err
}

// ClearOutagePending notes that the orders that are due soon have been extended.
func (s *Store) ClearOutagePending(ctx context.Context) error {
	_, err := mysqldb.Exec(ctx, s.pools.Background, "UPDATE heartbeat SET outage_pending = FALSE")
	return err
}
