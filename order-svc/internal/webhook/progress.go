package webhook

import (
	"context"
	"log/slog"
	"time"
)

const (
	firstPause   = time.Second
	longestPause = time.Minute
	saveTimeout  = 4 * time.Second
)

// Progress is how far an endpoint has come. The migration of the table webhook_endpoints explains the stored fields.
type Progress struct {
	Replays, FailedRounds          int
	SentThrough, Missed, WakeAfter int64
	Gone                           bool
	LastFailure                    string
	PauseEnd, LastFailureTime      time.Time

	// The rest is read with it, and not stored. Dropped and Last are the numbers at the feed's two ends.
	Dropped, Last int64
	RetriesDue    bool
	Now           time.Time
}

// hasNews reports whether there are events after the cursor that may be sent now.
func (p Progress) hasNews() bool {
	paused := p.PauseEnd.After(p.Now) && (p.WakeAfter == 0 || p.Last <= p.WakeAfter)
	return p.SentThrough < p.Last && !p.Gone && !paused
}

func (p Progress) isFailing() bool { return p.FailedRounds > 0 || p.PauseEnd.After(p.Now) }

// isDown is true unless the fault may lie with the few events that were tried.
func (p Progress) isDown() bool { return p.Gone || p.isFailing() && p.WakeAfter == 0 }

// advance follows a round in which something was accepted.
func (p *Progress) advance(through int64) {
	if p.WakeAfter != 0 {
		p.PauseEnd, p.WakeAfter = time.Time{}, 0
	}
	p.SentThrough, p.FailedRounds = max(p.SentThrough, through), 0
}

// backOff follows a round in which nothing was accepted.
func (p *Progress) backOff(wakeAfter int64) {
	pause := min(firstPause<<min(p.FailedRounds, 10), longestPause)
	p.FailedRounds++
	if !p.PauseEnd.After(p.Now) || p.WakeAfter != 0 { // unless a Retry-After is in force
		p.PauseEnd, p.WakeAfter = p.Now.Add(pause), wakeAfter
	}
}

// noteAnswers notes a round's failures, and obeys 410 and Retry-After.
func (p *Progress) noteAnswers(r round) {
	for _, a := range r {
		if a.failure != "" {
			p.LastFailure, p.LastFailureTime = a.failure, p.Now
		}
		if end := p.Now.Add(a.retryAfter); a.retryAfter > 0 && (end.After(p.PauseEnd) || p.WakeAfter != 0) {
			p.PauseEnd, p.WakeAfter = end, 0
		}
		p.Gone = p.Gone || a.gone
	}
}

// skipDropped moves the cursor over the events that retention has removed.
func (p *Progress) skipDropped() {
	if p.Dropped > p.SentThrough {
		p.Missed += p.Dropped - p.SentThrough
		p.SentThrough = p.Dropped
	}
}

// save commits what change does. It outlasts ctx, since what has been sent stays sent.
func (d *Deliveries) save(ctx context.Context, e *Endpoint, change func(*Progress) Retries) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	var before, after Progress
	err := d.store.Change(ctx, e.ID, func(p *Progress) Retries {
		before = *p
		retries := change(p)
		after = *p
		return retries
	})
	if err == nil {
		logChange(slog.With("webhook", e.ID), before, after)
	}
	return err
}

func logChange(log *slog.Logger, before, after Progress) {
	switch {
	case after.Missed > before.Missed:
		log.Error("--event-retention removed events that a webhook had not been sent",
			"events", after.Missed-before.Missed)
	case after.Gone && !before.Gone:
		log.Error("a webhook answered 410, and gets nothing until it is replayed")
	case after.FailedRounds > 0 && before.FailedRounds == 0:
		log.Warn("a webhook is failing", "error", after.LastFailure)
	}
}
