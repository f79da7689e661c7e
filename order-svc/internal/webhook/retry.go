package webhook

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
)

// delays is the specification's schedule, by the number of attempts that have failed. It spans 75 hours.
var delays = []time.Duration{0, 5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour}

// givenUpKept is how long Replay can still send an event whose retries have run out.
const givenUpKept = 30 * 24 * time.Hour

func (m message) isGivenUp() bool { return m.attempts >= len(delays) }

// retry is a pass over the events that are set aside and due.
func (d *Deliveries) retry(ctx context.Context, e *Endpoint) (more bool, err error) {
	began, err := readProgress(ctx, d.pools.Background, e.ID, "")
	if err != nil || began.isDown() {
		return false, err
	}
	if _, err := mysqldb.Exec(ctx, d.pools.Background, "DELETE FROM webhook_retries WHERE webhook_id = ? AND given_up = TRUE AND due_time <= ? LIMIT ?",
		e.ID, began.now, roundSize); err != nil {
		return false, err
	}
	due, err := mysqldb.Query(ctx, d.pools.Background, func(m *message) []any { return []any{&m.id, &m.orderID, &m.body, &m.attempts} },
		`SELECT event_id, order_id, body, attempts FROM webhook_retries FORCE INDEX (by_due)
		WHERE webhook_id = ? AND given_up = FALSE AND due_time <= ? ORDER BY due_time LIMIT ?`, e.ID, began.now, roundSize)
	if err != nil || len(due) == 0 {
		return false, err
	}
	answers := e.sendRound(ctx, due)
	accepted, refused := answers.sort(due[:len(answers)])
	if first := slices.IndexFunc(refused, message.isGivenUp); first >= 0 {
		slog.Error("giving up on events that a webhook keeps refusing", "webhook", e.ID, "first_event", refused[first].id)
	}
	return len(answers) < len(due) || len(due) == roundSize, d.save(ctx, e, func(ctx context.Context, tx mysqldb.Session, p *progress) error {
		if err := forget(ctx, tx, e.ID, accepted); err != nil || p.replays != began.replays {
			return err
		}
		p.heed(answers)
		return setAside(ctx, tx, e.ID, p.now, refused)
	})
}

// setAside stores the messages, or their new count of attempts.
func setAside(ctx context.Context, tx mysqldb.Session, id ID, now time.Time, messages []message) error {
	if len(messages) == 0 {
		return nil
	}
	jitter := 1 + rand.Float64()/10
	var args []any
	for _, m := range messages {
		delay := givenUpKept
		if !m.isGivenUp() {
			delay = time.Duration(float64(delays[m.attempts]) * jitter)
		}
		args = append(args, id, m.id, m.orderID, m.body, m.attempts, m.isGivenUp(), now.Add(delay))
	}
	_, err := mysqldb.Exec(ctx, tx, "INSERT INTO webhook_retries (webhook_id, event_id, order_id, body, attempts, given_up, due_time) VALUES "+
		mysqldb.Repeat("(?,?,?,?,?,?,?)", len(messages))+
		" ON DUPLICATE KEY UPDATE attempts = VALUES(attempts), given_up = VALUES(given_up), due_time = VALUES(due_time)", args...)
	return err
}

func forget(ctx context.Context, tx mysqldb.Session, id ID, messages []message) error {
	if len(messages) == 0 {
		return nil
	}
	_, err := mysqldb.Exec(ctx, tx, "DELETE FROM webhook_retries WHERE webhook_id = ? AND event_id IN ("+mysqldb.Repeat("?", len(messages))+")",
		mysqldb.Args(wire.Each(messages, func(m message) string { return m.id }), id)...)
	return err
}

// makeDue starts the schedule again for every event that is set aside or given up.
func makeDue(ctx context.Context, session mysqldb.Session, id ID, now time.Time) error {
	for _, which := range []mysqldb.Where{{SQL: "given_up = TRUE"}, {SQL: "given_up = FALSE AND due_time > ?", Args: []any{now}}} {
		for changed := int64(roundSize); changed == roundSize; {
			var err error
			changed, err = mysqldb.Exec(ctx, session, "UPDATE webhook_retries FORCE INDEX (by_due) SET given_up = FALSE, attempts = 0, due_time = ? WHERE webhook_id = ? AND "+
				which.SQL+" LIMIT ?", append(mysqldb.Args(which.Args, now, id), roundSize)...)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// countAside counts no further than one statement may read.
func countAside(ctx context.Context, session mysqldb.Session, id ID, givenUp bool) (int64, error) {
	return mysqldb.QueryOne(ctx, session, nil, mysqldb.Column[int64],
		"SELECT COUNT(*) FROM (SELECT 1 FROM webhook_retries FORCE INDEX (by_due) WHERE webhook_id = ? AND given_up = ? LIMIT ?) AS aside", id, givenUp, mysqldb.Window)
}
