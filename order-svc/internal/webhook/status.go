package webhook

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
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
	p, progressErr := readProgress(ctx, d.pools.Reads, e.ID, "")
	dropped, last, boundsErr := feed.Bounds(ctx, d.pools.Reads)
	p.skipDropped(dropped)
	lag, lagErr := d.feed.AgeOfNext(ctx, p.sentThrough)
	setAside, setAsideErr := countAside(ctx, d.pools.Reads, e.ID, false)
	givenUp, givenUpErr := countAside(ctx, d.pools.Reads, e.ID, true)
	s := Status{
		Endpoint: e, State: Delivering, Waiting: last - p.sentThrough, Lag: lag, SetAside: setAside, GivenUp: givenUp, Missed: p.missed,
		LastFailure: p.lastFailure, LastFailureTime: p.lastFailureTime,
	}
	if p.gone {
		s.State = Gone
	} else if p.isFailing() {
		s.State, s.NextAttemptTime = Failing, p.pauseEnd
	}
	return s, cmp.Or(progressErr, boundsErr, lagErr, setAsideErr, givenUpErr)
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
	if err := d.save(ctx, e, func(_ context.Context, _ mysqldb.Session, p *progress) error {
		p.replays, p.sentThrough, now = p.replays+1, min(p.sentThrough, rewind.Number), p.now
		p.gone, p.failedRounds, p.pauseEnd, p.wakeAfter = false, 0, time.Time{}, 0
		return nil
	}); err != nil {
		return Status{}, err
	}
	if err := makeDue(ctx, d.pools.Scans, e.ID, now); err != nil {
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
