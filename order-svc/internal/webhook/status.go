package webhook

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/pkg/reason"
)

// State is whether an endpoint takes events. The values are those of the API.
type State int32

// The states.
const (
	Delivering State = iota + 1
	Failing
	Gone
)

// Status is how an endpoint's deliveries stand.
type Status struct {
	*Endpoint
	State                              State
	Waiting, SetAside, GivenUp, Missed int64
	Lag                                time.Duration
	LastFailure                        string
	LastFailureTime, NextAttemptTime   time.Time
}

// Statuses returns one for each endpoint.
func (d *Deliveries) Statuses(ctx context.Context) ([]Status, error) {
	statuses := make([]Status, len(d.endpoints))
	for i, e := range d.endpoints {
		var err error
		if statuses[i], err = d.status(ctx, e); err != nil {
			return nil, err
		}
	}
	return statuses, nil
}

func (d *Deliveries) status(ctx context.Context, e *Endpoint) (Status, error) {
	p, setAside, givenUp, err := d.store.Status(ctx, e.ID)
	if err != nil {
		return Status{}, err
	}
	p.skipDropped()
	lag, err := d.feed.AgeOfNext(ctx, p.SentThrough)
	s := Status{
		Endpoint: e, State: Delivering, Waiting: p.Last - p.SentThrough, Lag: lag, SetAside: setAside,
		GivenUp: givenUp, Missed: p.Missed,
		LastFailure: p.LastFailure, LastFailureTime: p.LastFailureTime,
	}
	if p.Gone {
		s.State = Gone
	} else if p.isFailing() {
		s.State, s.NextAttemptTime = Failing, p.PauseEnd
	}
	return s, err
}

// Replay ends an endpoint's pause and makes due what it refused. Unless since is zero, it also
// moves the cursor back to then. The id may be empty if there is one endpoint.
func (d *Deliveries) Replay(ctx context.Context, id ID, since time.Time) (Status, error) {
	e, err := d.find(id)
	if err != nil {
		return Status{}, err
	}
	rewind := feed.Cursor{Number: math.MaxInt64}
	if !since.IsZero() {
		if rewind, err = d.feed.Seek(ctx, since); err != nil {
			return Status{}, err
		}
	}
	var now time.Time
	if err := d.save(ctx, e, func(p *Progress) Retries {
		p.Replays, p.SentThrough, now = p.Replays+1, min(p.SentThrough, rewind.Number), p.Now
		p.Gone, p.FailedRounds, p.PauseEnd, p.WakeAfter = false, 0, time.Time{}, 0
		return Retries{}
	}); err != nil {
		return Status{}, err
	}
	if err := d.store.MakeDue(ctx, e.ID, now); err != nil {
		return Status{}, err
	}
	return d.status(ctx, e)
}

func (d *Deliveries) find(id ID) (*Endpoint, error) {
	switch i := slices.IndexFunc(d.endpoints, func(e *Endpoint) bool { return e.ID == id }); {
	case i >= 0:
		return d.endpoints[i], nil
	case len(d.endpoints) == 0:
		return nil, reason.NotFound.Errorf("order-svc has no --webhook-urls")
	case id != "":
		return nil, reason.NotFound.Errorf("no webhook has the id %q", id)
	case len(d.endpoints) > 1:
		return nil, reason.Invalid("webhook_id", "is required, since there are %d webhooks", len(d.endpoints))
	}
	return d.endpoints[0], nil
}
