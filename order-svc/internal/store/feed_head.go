package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/feed"
)

// Head costs one statement.
func (f *Feed) Head(ctx context.Context) (feed.Head, error) {
	var oldestChange time.Time
	head, err := mysqldb.QueryOne(ctx, f.pools.Reads, errNoFeed, func(h *feed.Head) []any {
		return []any{&h.FeedID, &h.Number, &h.Now, (*optionalTime)(&oldestChange)}
	}, `SELECT id, published_through, SYSDATE(6),
		(SELECT change_time FROM waiting_runs ORDER BY waiting_runs.id LIMIT 1)
		FROM feed WHERE singleton = 1`)
	if !oldestChange.IsZero() {
		head.Lag = max(head.Now.Sub(oldestChange), 0)
	}
	return head, err
}

// ReadPromptly is Read without a filter, for the one reader that buyers wait for. It gives way to no audit and no sale.
func (f *Feed) ReadPromptly(ctx context.Context, after feed.Cursor, limit int) (feed.Page, error) {
	return f.readFrom(ctx, f.pools.Reads, after, feed.Filter{}, limit)
}
