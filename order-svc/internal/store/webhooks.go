package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/webhook"
)

// retriesPerStatement keeps a replay's locks brief.
const retriesPerStatement = 1000

var errNoWebhook = errors.New("the table webhook_endpoints has lost a row; restart order-svc")

// Webhooks implements webhook.Store.
type Webhooks struct{ pools mysqldb.Pools }

// NewWebhooks returns Webhooks on pools.
func NewWebhooks(pools mysqldb.Pools) Webhooks { return Webhooks{pools} }

// Add implements webhook.Store.
func (w Webhooks) Add(ctx context.Context, id webhook.ID) error {
	end, err := readFeedState(ctx, w.pools.Background, "")
	if err != nil {
		return err
	}
	_, err = mysqldb.InsertRows(ctx, w.pools.Background, "webhook_endpoints (id, sent_through)",
		[]mysqldb.Row{{id, end.lastNumber}}, "id = id")
	return err
}

// Progress implements webhook.Store.
func (w Webhooks) Progress(ctx context.Context, id webhook.ID) (webhook.Progress, error) {
	return readProgress(ctx, w.pools.Background, id, "")
}

func readProgress(
	ctx context.Context, session mysqldb.Session, id webhook.ID, locking string,
) (webhook.Progress, error) {
	fields := func(p *webhook.Progress) []any {
		return []any{
			&p.Replays, &p.FailedRounds, &p.SentThrough, &p.Missed, &p.WakeAfter, &p.Gone, &p.LastFailure,
			(*optionalTime)(&p.PauseEnd), (*optionalTime)(&p.LastFailureTime), &p.Dropped,
			&p.Last, &p.RetriesDue, &p.Now,
		}
	}
	return mysqldb.QueryOne(ctx, session, errNoWebhook, fields, `SELECT
			replays, failed_rounds, sent_through, missed, wake_after, gone, last_failure, pause_end, last_failure_time,
			(SELECT dropped_through FROM feed WHERE singleton = 1), (SELECT published_through FROM feed WHERE singleton = 1),
			EXISTS (SELECT 1 FROM webhook_retries FORCE INDEX (by_due)
				WHERE endpoint_id = ? AND given_up IN (FALSE, TRUE) AND due_time <= NOW(6)),
			SYSDATE(6)
		FROM webhook_endpoints WHERE id = ?`+locking, id, id)
}

// Status implements webhook.Store.
func (w Webhooks) Status(ctx context.Context, id webhook.ID) (p webhook.Progress, setAside, givenUp int64, err error) {
	count := func(givenUp bool) (int64, error) {
		theirs := mysqldb.Cond("endpoint_id = ? AND given_up = ?", id, givenUp)
		n, err := mysqldb.Range{
			Table: "webhook_retries", Index: "by_due", Where: theirs,
		}.Count(ctx, w.pools.Reads, mysqldb.Window)
		return int64(n), err
	}
	p, progressErr := readProgress(ctx, w.pools.Reads, id, "")
	setAside, setAsideErr := count(false)
	givenUp, givenUpErr := count(true)
	return p, setAside, givenUp, cmp.Or(progressErr, setAsideErr, givenUpErr)
}

// Change implements webhook.Store.
func (w Webhooks) Change(ctx context.Context, id webhook.ID, change func(*webhook.Progress) webhook.Retries) error {
	return mysqldb.Transact(ctx, w.pools.Background, func(tx mysqldb.Session) error {
		p, err := readProgress(ctx, tx, id, " FOR UPDATE")
		if err != nil {
			return err
		}
		if err := saveRetries(ctx, tx, id, change(&p)); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			`UPDATE webhook_endpoints SET replays = ?, failed_rounds = ?, sent_through = ?, missed = ?,
			wake_after = ?, gone = ?, last_failure = ?, pause_end = ?, last_failure_time = ? WHERE id = ?`,
			p.Replays, p.FailedRounds, p.SentThrough, p.Missed,
			p.WakeAfter, p.Gone, p.LastFailure, optionalTime(p.PauseEnd), optionalTime(p.LastFailureTime), id)
		return err
	})
}

func saveRetries(ctx context.Context, tx mysqldb.Session, id webhook.ID, retries webhook.Retries) error {
	if len(retries.Accepted) > 0 {
		accepted := xslices.Map(retries.Accepted, func(m webhook.Message) string { return m.ID })
		_, err := mysqldb.Exec(ctx, tx,
			"DELETE FROM webhook_retries WHERE endpoint_id = ? AND event_id IN (?)", id, accepted)
		if err != nil {
			return err
		}
	}
	rows := xslices.Map(retries.Refused, func(m webhook.Message) mysqldb.Row {
		return mysqldb.Row{id, m.ID, m.OrderID, m.Body, m.Attempts, m.IsGivenUp(), m.DueTime}
	})
	_, err := mysqldb.InsertRows(ctx, tx,
		"webhook_retries (endpoint_id, event_id, order_id, body, attempts, given_up, due_time)", rows,
		"attempts = VALUES(attempts), given_up = VALUES(given_up), due_time = VALUES(due_time)")
	return err
}

// DueRetries implements webhook.Store.
func (w Webhooks) DueRetries(ctx context.Context, id webhook.ID, now time.Time, limit int) ([]webhook.Message, error) {
	_, err := mysqldb.Exec(ctx, w.pools.Background,
		"DELETE FROM webhook_retries WHERE endpoint_id = ? AND given_up = TRUE AND due_time <= ? LIMIT ?",
		id, now, limit)
	if err != nil {
		return nil, err
	}
	fields := func(m *webhook.Message) []any { return []any{&m.ID, &m.OrderID, &m.Body, &m.Attempts} }
	return mysqldb.Query(ctx, w.pools.Background, fields,
		`SELECT event_id, order_id, body, attempts FROM webhook_retries FORCE INDEX (by_due)
		WHERE endpoint_id = ? AND given_up = FALSE AND due_time <= ? ORDER BY due_time LIMIT ?`, id, now, limit)
}

// MakeDue implements webhook.Store.
func (w Webhooks) MakeDue(ctx context.Context, id webhook.ID, now time.Time) (err error) {
	for _, which := range []mysqldb.Where{
		mysqldb.Cond("given_up = TRUE"), mysqldb.Cond("given_up = FALSE AND due_time > ?", now),
	} {
		args := slices.Concat([]any{now, id}, which.Args, []any{retriesPerStatement})
		for changed := int64(retriesPerStatement); changed == retriesPerStatement; {
			changed, err = mysqldb.Exec(ctx, w.pools.Scans, `UPDATE webhook_retries FORCE INDEX (by_due)
				SET given_up = FALSE, attempts = 0, due_time = ? WHERE endpoint_id = ?`+which.SQL+" LIMIT ?", args...)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
