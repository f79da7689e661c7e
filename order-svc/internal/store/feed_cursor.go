package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xtime"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/pkg/reason"
)

const pollInterval = 100 * time.Millisecond

// locate returns the number that a cursor stands for, or why it cannot be followed without a gap.
func (s feedState) locate(c feed.Cursor) (int64, error) {
	switch {
	case c == feed.Oldest:
		return s.droppedThrough, nil
	case c.FeedID != 0 && c.FeedID != s.id:
		return 0, reason.Invalid("cursor", "belongs to another installation, or to this one before it was restored")
	case c.Number > s.lastNumber:
		return 0, reason.Invalid("cursor", "is past the last event: the database has been restored from a backup")
	case c.Number < s.droppedThrough:
		return 0, s.expired("the cursor")
	}
	return c.Number, nil
}

func (s feedState) expired(what string) error {
	return reason.CursorExpired.Errorf("%s is older than --event-retention: the events published up to %s are gone",
		what, s.droppedTime.Format(time.RFC3339))
}

// Seek returns the cursor before the first event that was published at or after begin.
func (f *Feed) Seek(ctx context.Context, begin time.Time) (c feed.Cursor, err error) {
	err = mysqldb.AtOneInstant(ctx, f.pools.Reads, func(snapshot mysqldb.Session) error {
		s, err := readFeedState(ctx, snapshot, "")
		if err != nil {
			return err
		}
		if !begin.After(s.droppedTime) {
			return s.expired("begin_time")
		}
		first, err := selectRuns(ctx, snapshot, "by_publication",
			"publish_time >= ? ORDER BY publish_time, number LIMIT 1", begin)
		c = feed.Cursor{FeedID: s.id, Number: s.lastNumber}
		if len(first) > 0 {
			c.Number = first[0].after()
		}
		return err
	})
	return c, err
}

// AgeOfNext returns how long ago the first event after a number was published, or 0 if none was.
func (f *Feed) AgeOfNext(ctx context.Context, after int64) (time.Duration, error) {
	next, err := runsAfter(ctx, f.pools.Reads, after, 1)
	if err != nil || len(next) == 0 {
		return 0, err
	}
	s, err := readFeedState(ctx, f.pools.Reads, "")
	return max(s.now.Sub(next[0].publishTime), 0), err
}

// Await returns once an event follows the cursor, or at the latest when the time is up.
func (f *Feed) Await(ctx context.Context, after feed.Cursor, until time.Time) error {
	for time.Now().Before(until) {
		// On the clock's ticks, so that all who wait share a read.
		if !xtime.Sleep(ctx, time.Until(time.Now().Truncate(pollInterval).Add(pollInterval))) {
			return ctx.Err()
		}
		if last, err := f.lastNumber(ctx, struct{}{}); err != nil || last != after.Number {
			return err
		}
	}
	return nil
}
