package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
)

// maxDropped keeps the feed's lock brief, since one run can hold a thousand changes.
const maxDropped = 200

// DropOlder removes some of the events that were published longer ago than retention, oldest first.
func (f *Feed) DropOlder(ctx context.Context, retention time.Duration) (more bool, err error) {
	old, err := selectRuns(ctx, f.pools.Background, "by_publication",
		"publish_time < NOW(6) - INTERVAL ? MICROSECOND ORDER BY publish_time, number LIMIT ?",
		retention.Microseconds(), maxDropped)
	if err != nil || len(old) == 0 {
		return false, err
	}
	// Otherwise one that a crash has left waiting would be published again.
	if err := deleteWaiting(ctx, f.pools.Background, old); err != nil {
		return false, err
	}
	return len(old) == maxDropped, f.underLock(ctx, func(tx mysqldb.Session, s *feedState) error {
		if last := old[len(old)-1]; last.number > s.droppedThrough {
			s.droppedThrough, s.droppedTime = last.number, last.publishTime
		}
		_, err := mysqldb.Exec(ctx, tx, "DELETE FROM event_runs WHERE id IN (?)",
			xslices.Map(old, func(r run) int64 { return r.id }))
		return err
	})
}
