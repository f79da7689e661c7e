package store

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// Feed is the events of all orders, and the statistics that follow from them.
type Feed struct {
	pools      mysqldb.Pools
	lastNumber together.Read[struct{}, int64]
	closePast  together.Read[struct{}, time.Time]
}

// NewFeed returns a Feed on pools.
func NewFeed(pools mysqldb.Pools) *Feed {
	f := &Feed{pools: pools}
	f.closePast = together.Identical("feed_close", f.catchUpWithClock)
	f.lastNumber = together.Identical("feed_end", func(ctx context.Context, _ struct{}) (int64, error) {
		s, err := readFeedState(ctx, pools.Reads, "")
		return s.lastNumber, err
	})
	return f
}

// Stats returns a sale's statistics. They are complete unless the sale awaits its Recount.
func (f *Feed) Stats(ctx context.Context, voucherID int64) (sale *stats.Sale, complete bool, err error) {
	uncounted, err := mysqldb.QueryOne(ctx, f.pools.Reads, nil, mysqldb.Column[bool],
		"SELECT TRUE FROM uncounted_sales WHERE voucher_id = ?", voucherID)
	if err != nil {
		return nil, false, err
	}
	sales, err := loadStats(ctx, f.pools.Reads, voucherID)
	return sales[voucherID], !uncounted, err
}

// feedState is the feed's one row, and MySQL's time.
type feedState struct {
	id, lastNumber, droppedThrough              int64
	publishTime, droppedTime, completeTime, now time.Time
}

var errNoFeed = errors.New("the table feed has lost its row")

func readFeedState(ctx context.Context, session mysqldb.Session, locking string) (feedState, error) {
	return mysqldb.QueryOne(ctx, session, errNoFeed, func(s *feedState) []any {
		return []any{&s.id, &s.lastNumber, &s.droppedThrough,
			(*optionalTime)(&s.publishTime), (*optionalTime)(&s.droppedTime), &s.completeTime, &s.now}
	}, "SELECT id, published_through, dropped_through, publish_time, dropped_time, complete_time, "+
		"SYSDATE(6) FROM feed WHERE singleton = 1"+locking)
}

// underLock commits what work does, to the tables and to the state.
func (f *Feed) underLock(ctx context.Context, work func(tx mysqldb.Session, s *feedState) error) error {
	return mysqldb.Transact(ctx, f.pools.Background, func(tx mysqldb.Session) error {
		s, err := readFeedState(ctx, tx, " FOR UPDATE")
		if err != nil {
			return err
		}
		if err := work(tx, &s); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			"UPDATE feed SET published_through = ?, dropped_through = ?, publish_time = ?, dropped_time = ? WHERE singleton = 1",
			s.lastNumber, s.droppedThrough, optionalTime(s.publishTime), optionalTime(s.droppedTime))
		return err
	})
}

// keepTime lets times of publication only rise, even if the clock falls.
func (s *feedState) keepTime() {
	if s.now.After(s.publishTime) {
		s.publishTime = s.now
	}
}

// publish gives a run the next numbers.
func (s *feedState) publish(r *run) {
	s.keepTime()
	s.lastNumber += r.size
	r.number, r.publishTime = s.lastNumber, s.publishTime
}
