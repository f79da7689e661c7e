package webhook

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/xslices"
)

// delays is the specification's schedule, by the number of attempts that have failed. It spans 75 hours.
var delays = []time.Duration{
	0, 5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour,
	14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// givenUpKept is how long Replay can still send an event whose retries have run out.
const givenUpKept = 30 * 24 * time.Hour

// Retries is what a round changes among an endpoint's set-aside events.
type Retries struct {
	// Accepted are to be forgotten, and Refused stored with their new count of attempts.
	Accepted, Refused []Message
}

// IsGivenUp reports whether its retries have run out.
func (m Message) IsGivenUp() bool { return m.Attempts >= len(delays) }

// retry is a pass over the events that are set aside and due.
func (d *Deliveries) retry(ctx context.Context, e *Endpoint) (more bool, err error) {
	began, err := d.store.Progress(ctx, e.ID)
	if err != nil || began.isDown() {
		return false, err
	}
	due, err := d.store.DueRetries(ctx, e.ID, began.Now, roundSize)
	if err != nil || len(due) == 0 {
		return false, err
	}

	answers := e.sendRound(ctx, due)
	accepted, refused := answers.sort(due[:len(answers)])
	if first := slices.IndexFunc(refused, Message.IsGivenUp); first >= 0 {
		slog.Error("giving up on events that a webhook keeps refusing", "webhook", e.ID,
			"first_event", refused[first].ID)
	}
	return len(answers) < len(due) || len(due) == roundSize, d.save(ctx, e, func(p *Progress) Retries {
		if p.Replays != began.Replays {
			return Retries{Accepted: accepted}
		}
		p.noteAnswers(answers)
		return Retries{Accepted: accepted, Refused: schedule(refused, p.Now)}
	})
}

// schedule gives each message the time of its next attempt or, if it is given up, of its deletion.
func schedule(messages []Message, now time.Time) []Message {
	jitter := 1 + rand.Float64()/10
	return xslices.Map(messages, func(m Message) Message {
		m.DueTime = now.Add(givenUpKept)
		if !m.IsGivenUp() {
			m.DueTime = now.Add(time.Duration(float64(delays[m.Attempts]) * jitter))
		}
		return m
	})
}
