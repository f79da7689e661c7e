package webhook

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	inFlight  = 16
	roundSize = 1000
	// roundTime ends a round early, so that a slow endpoint's progress is stored often.
	roundTime = 2 * time.Second
)

// round has an answer for each of the first messages of a list.
type round []answer

// sendRound sends messages in their order, several at a time but one at a time for each order.
// It stops early if the endpoint asks it to, or seems to be down.
func (e *Endpoint) sendRound(ctx context.Context, messages []Message) round {
	answers, sent := make(round, len(messages)), 0
	slots, latestOf := make(chan struct{}, inFlight), map[int64]chan struct{}{}
	var failuresInARow atomic.Int64
	var askedToStop atomic.Bool
	var sending sync.WaitGroup
	began := time.Now()
	for i, m := range messages {
		slots <- struct{}{}
		if earlier := latestOf[m.OrderID]; earlier != nil {
			<-earlier
		}
		if askedToStop.Load() || failuresInARow.Load() >= inFlight || time.Since(began) > roundTime ||
			ctx.Err() != nil {
			break
		}
		answered := make(chan struct{})
		latestOf[m.OrderID], sent = answered, i+1
		sending.Go(func() {
			answers[i] = e.send(ctx, m)
			switch {
			case answers[i].accepted:
				failuresInARow.Store(0)
			case answers[i].asksToStop():
				askedToStop.Store(true)
			default:
				failuresInARow.Add(1)
			}
			close(answered)
			<-slots
		})
	}
	sending.Wait()
	return answers[:sent]
}

func (a answer) asksToStop() bool { return a.gone || a.retryAfter > 0 }

func (r round) askedToStop() bool { return slices.ContainsFunc(r, answer.asksToStop) }

// throughLastAccepted counts the messages up to the last that was accepted.
func (r round) throughLastAccepted() int {
	for i, a := range slices.Backward(r) {
		if a.accepted {
			return i + 1
		}
	}
	return 0
}

// sort divides the messages into those that were accepted, and the rest with their failed attempts counted.
func (r round) sort(messages []Message) (accepted, rest []Message) {
	for i, m := range messages {
		if i < len(r) && r[i].accepted {
			accepted = append(accepted, m)
			continue
		}
		if i < len(r) && r[i].failure != "" {
			m.Attempts++
		}
		rest = append(rest, m)
	}
	return accepted, rest
}
