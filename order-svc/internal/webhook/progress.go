package webhook

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
)

const (
	firstPause   = time.Second
	longestPause = time.Minute
	saveTimeout  = 4 * time.Second
)

// progress is an endpoint's row of webhooks, whose migration explains the columns, and MySQL's time.
type progress struct {
	replays, failedRounds          int
	sentThrough, missed, wakeAfter int64
	gone                           bool
	lastFailure                    string
	pauseEnd, lastFailureTime, now time.Time
}

// waits reports whether nothing may be sent, given the number of the feed's last event.
func (p progress) waits(last int64) bool {
	return p.gone || p.pauseEnd.After(p.now) && (p.wakeAfter == 0 || last <= p.wakeAfter)
}

func (p progress) isFailing() bool { return p.failedRounds > 0 || p.pauseEnd.After(p.now) }

// isDown is true unless the fault may lie with the few events that were tried.
func (p progress) isDown() bool { return p.gone || p.isFailing() && p.wakeAfter == 0 }

// advance follows a round in which something was accepted.
func (p *progress) advance(through int64) {
	if p.wakeAfter != 0 {
		p.pauseEnd, p.wakeAfter = time.Time{}, 0
	}
	p.sentThrough, p.failedRounds = max(p.sentThrough, through), 0
}

// backOff follows a round in which nothing was accepted.
func (p *progress) backOff(wakeAfter int64) {
	pause := min(firstPause<<min(p.failedRounds, 10), longestPause)
	if p.failedRounds++; !p.pauseEnd.After(p.now) || p.wakeAfter != 0 { // unless a Retry-After is in force
		p.pauseEnd, p.wakeAfter = p.now.Add(pause), wakeAfter
	}
}

// heed notes a round's failures, and obeys 410 and Retry-After.
func (p *progress) heed(r round) {
	for _, a := range r {
		if a.failure != "" {
			p.lastFailure, p.lastFailureTime = a.failure, p.now
		}
		if end := p.now.Add(a.retryAfter); a.retryAfter > 0 && (end.After(p.pauseEnd) || p.wakeAfter != 0) {
			p.pauseEnd, p.wakeAfter = end, 0
		}
		p.gone = p.gone || a.gone
	}
}

// skipDropped moves the cursor over the events that retention has removed.
func (p *progress) skipDropped(dropped int64) {
	if dropped > p.sentThrough {
		p.missed, p.sentThrough = p.missed+dropped-p.sentThrough, dropped
	}
}

var errNoRow = errors.New("the table webhooks has lost a row; restart order-svc")

func insertProgress(ctx context.Context, session mysqldb.Session, id ID, sentThrough int64) error {
	_, err := mysqldb.Exec(ctx, session, "INSERT INTO webhooks (id, sent_through) VALUES (?, ?) ON DUPLICATE KEY UPDATE id = id", id, sentThrough)
	return err
}

func readProgress(ctx context.Context, session mysqldb.Session, id ID, locking string) (progress, error) {
	return mysqldb.QueryOne(ctx, session, errNoRow, func(p *progress) []any {
		return []any{&p.replays, &p.failedRounds, &p.sentThrough, &p.missed, &p.wakeAfter, &p.gone, &p.lastFailure,
			(*mysqldb.OptionalTime)(&p.pauseEnd), (*mysqldb.OptionalTime)(&p.lastFailureTime), &p.now}
	}, "SELECT replays, failed_rounds, sent_through, missed, wake_after, gone, last_failure, pause_end, last_failure_time, SYSDATE(6) FROM webhooks WHERE id = ?"+locking, id)
}

// save commits what change does, to the tables and to the progress. It outlasts ctx, since what has been sent stays sent.
func (d *Deliveries) save(ctx context.Context, e *Endpoint, change func(ctx context.Context, tx mysqldb.Session, p *progress) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	var before, p progress
	err := mysqldb.Transact(ctx, d.pools.Background, func(tx mysqldb.Session) (err error) {
		if before, err = readProgress(ctx, tx, e.ID, " FOR UPDATE"); err != nil {
			return err
		}
		p = before
		if err := change(ctx, tx, &p); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, `UPDATE webhooks SET replays = ?, failed_rounds = ?, sent_through = ?, missed = ?, wake_after = ?, gone = ?,
			last_failure = ?, pause_end = ?, last_failure_time = ? WHERE id = ?`, p.replays, p.failedRounds, p.sentThrough, p.missed, p.wakeAfter, p.gone,
			p.lastFailure, mysqldb.OptionalTime(p.pauseEnd), mysqldb.OptionalTime(p.lastFailureTime), e.ID)
		return err
	})
	if err == nil {
		logChange(slog.With("webhook", e.ID), before, p)
	}
	return err
}

func logChange(log *slog.Logger, before, after progress) {
	switch {
	case after.missed > before.missed:
		log.Error("--event-retention removed events that a webhook had not been sent", "events", after.missed-before.missed)
	case after.gone && !before.gone:
		log.Error("a webhook answered 410, and gets nothing until it is replayed")
	case after.failedRounds > 0 && before.failedRounds == 0:
		log.Warn("a webhook is failing", "error", after.lastFailure)
	}
}
