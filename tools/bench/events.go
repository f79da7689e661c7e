package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/webhooksecret"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	feedRate         = 1000 // orders a second
	largestEventPage = 1000
)

// audience notes when events arrive.
type audience struct {
	mu     sync.Mutex
	seen   map[string]bool
	delays load.Histogram
}

func newAudience() *audience { return &audience{seen: map[string]bool{}} }

func (a *audience) note(id string, happened time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.seen[id] = true
	a.delays.Record(time.Since(happened))
}

func (a *audience) p99() float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return float64(a.delays.Percentile(99)) / float64(time.Millisecond)
}

// await returns once so many different events have come.
func (a *audience) await(ctx context.Context, events int64) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	for {
		a.mu.Lock()
		seen := int64(len(a.seen))
		a.mu.Unlock()
		if seen >= events {
			return nil
		}
		if err := pause(ctx, pollInterval); err != nil {
			return fmt.Errorf("%d of %d events came: %w", seen, events, err)
		}
	}
}

func (t *trial) feedPaced(ctx context.Context) (run, error) {
	return t.besideReader(ctx, load.Config{Callers: t.Callers, Duration: t.Duration, Rate: feedRate})
}

func (t *trial) feedWins(ctx context.Context) (run, error) {
	return t.besideReader(ctx, load.Config{Callers: t.Callers, Duration: t.Duration})
}

// besideReader times each event from its ledger entry to its arrival at one stream.
func (t *trial) besideReader(ctx context.Context, pace load.Config) (run, error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	stream, err := t.system.orders().WatchOrderEvents(reading, &orderv1.WatchOrderEventsRequest{
		PageSize: largestEventPage,
	})
	if err != nil {
		return run{}, err
	}
	heard := newAudience()
	reader, reading := errgroup.WithContext(reading)
	reader.Go(func() error {
		for {
			page, err := stream.Recv()
			if err != nil {
				return fmt.Errorf("read the feed: %w", err)
			}
			for _, event := range page.GetEvents() {
				heard.note(event.GetId(), event.GetTime().AsTime())
			}
		}
	})
	r, err := t.everyCallWins(reading, 1, pace)
	if err == nil {
		err = heard.await(reading, t.confirmed.Load())
	}
	stop()
	_ = reader.Wait()
	if err != nil { // if it failed first, it is err's cause
		return run{}, err
	}
	r.Figures[eventP99] = heard.p99()
	return r, nil
}

// endpoint is a webhook receiver that verifies each request.
type endpoint struct {
	*audience
	server *httptest.Server
	secret string
}

func startEndpoint() (*endpoint, error) {
	e := &endpoint{audience: newAudience(), secret: webhooksecret.New()}
	verifier, err := webhooksecret.Parse(e.secret)
	if err != nil {
		return nil, err
	}
	e.server = httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); errors.Join(err, verifier.Verify(body, request.Header)) != nil {
			response.WriteHeader(http.StatusBadRequest)
			return
		}
		e.note(request.Header.Get("webhook-id"), time.Now())
	}))
	return e, nil
}

// webhook counts from the first purchase of a crowd to the arrival of its last event.
func (t *trial) webhook(ctx context.Context) (run, error) {
	ids, err := t.openSales(ctx, 1, endless)
	if err != nil {
		return run{}, err
	}
	began := time.Now()
	r, err := t.measure(ctx, crowd{
		pace: load.Config{Callers: t.Callers, Duration: t.Duration}, vouchers: ids, expected: []reason.Reason{load.OK},
	})
	if err != nil {
		return run{}, err
	}
	if err := t.endpoint.await(ctx, t.confirmed.Load()); err != nil {
		return run{}, err
	}
	r.Figures[eventsPerSecond] = float64(t.confirmed.Load()) / time.Since(began).Seconds()
	return r, nil
}
