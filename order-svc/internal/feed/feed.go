// Package feed tells of every change of an order, exactly once and in order.
//
// A change records its event, unnumbered, in its own transaction. A job then publishes committed events: it numbers
// them under one row lock, so a reader who follows the numbers misses none. A purchase records nothing. Its event
// is published when its span of the ledger is settled, and the order's later events wait for that.
package feed

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/pkg/lock"
)

// Ledgers is voucher-svc.
type Ledgers interface {
	// Positions returns those of the vouchers that exist.
	Positions(ctx context.Context, voucherIDs []int64) ([]order.Position, error)
}

// Feed is the events of all orders, and the statistics that follow from them.
type Feed struct {
	pools      mysqldb.Pools
	ledgers    Ledgers
	lastNumber together.Read[struct{}, int64]
}

// New returns a Feed, which publishes no change until Run.
func New(pools mysqldb.Pools, ledgers Ledgers) *Feed {
	return &Feed{pools, ledgers, together.Identical("feed_end", func(ctx context.Context, _ struct{}) (int64, error) {
		_, last, err := Bounds(ctx, pools.Reads)
		return last, err
	})}
}

// Run publishes changes until ctx ends. Unless retention is 0, it also drops the events that are older.
func (f *Feed) Run(ctx context.Context, locker lock.Locker, retention time.Duration) {
	var jobs sync.WaitGroup
	jobs.Go(func() { job.Run(ctx, locker, "publish", f.PublishChanges) })
	if retention > 0 {
		jobs.Go(func() {
			job.Run(ctx, locker, "retention", func(ctx context.Context) (bool, error) { return f.DropOlder(ctx, retention) })
		})
	}
	jobs.Wait()
}

// Stats returns a sale's statistics. They are complete unless the sale awaits its Recount.
func (f *Feed) Stats(ctx context.Context, voucherID int64) (sale *stats.Sale, complete bool, err error) {
	uncounted, err := mysqldb.QueryOne(ctx, f.pools.Reads, nil, mysqldb.Column[bool],
		"SELECT TRUE FROM uncounted_sales WHERE voucher_id = ?", voucherID)
	if err != nil {
		return nil, false, err
	}
	sales, err := stats.Load(ctx, f.pools.Reads, voucherID)
	if err == nil && sales[voucherID].PlacedThrough == 0 { // it has sold nothing, or does not exist
		var found []order.Position
		if found, err = f.ledgers.Positions(ctx, []int64{voucherID}); err == nil && len(found) == 0 {
			err = order.ErrNoVoucher
		}
	}
	return sales[voucherID], !uncounted, err
}

// state is the feed's one row, and MySQL's time.
type state struct {
	id, lastNumber, droppedThrough              int64
	publishTime, droppedTime, completeTime, now time.Time
}

var errNoState = errors.New("the table feed has lost its row")

func readState(ctx context.Context, session mysqldb.Session, locking string) (state, error) {
	return mysqldb.QueryOne(ctx, session, errNoState, func(s *state) []any {
		return []any{&s.id, &s.lastNumber, &s.droppedThrough,
			(*mysqldb.OptionalTime)(&s.publishTime), (*mysqldb.OptionalTime)(&s.droppedTime), &s.completeTime, &s.now}
	}, "SELECT id, last_number, dropped_through, publish_time, dropped_time, complete_time, SYSDATE(6) FROM feed WHERE singleton = 1"+locking)
}

// underLock commits what work does, to the tables and to the state.
func (f *Feed) underLock(ctx context.Context, work func(tx mysqldb.Session, s *state) error) error {
	return mysqldb.Transact(ctx, f.pools.Background, func(tx mysqldb.Session) error {
		s, err := readState(ctx, tx, " FOR UPDATE")
		if err != nil {
			return err
		}
		if err := work(tx, &s); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE feed SET last_number = ?, dropped_through = ?, publish_time = ?, dropped_time = ? WHERE singleton = 1",
			s.lastNumber, s.droppedThrough, mysqldb.OptionalTime(s.publishTime), mysqldb.OptionalTime(s.droppedTime))
		return err
	})
}

// publish gives a run the next numbers. Times of publication never fall, even if the clock does.
func (s *state) publish(r *run) {
	if s.now.After(s.publishTime) {
		s.publishTime = s.now
	}
	s.lastNumber += r.size
	r.number, r.publishTime = s.lastNumber, s.publishTime
}
