package webhook

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/seckill/seckill/order-svc/internal/feed"
)

// deliver is a pass over the events that follow the endpoint's cursor.
func (d *Deliveries) deliver(ctx context.Context, e *Endpoint) (more bool, err error) {
	began, err := d.store.Progress(ctx, e.ID)
	switch {
	case err != nil || !began.hasNews():
		return false, err
	case began.SentThrough < began.Dropped:
		return true, d.save(ctx, e, func(p *Progress) Retries {
			p.skipDropped()
			return Retries{}
		})
	}

	page, messages, err := d.read(ctx, began.SentThrough, roundSize)
	if err != nil {
		return false, err
	}
	answers := e.sendRound(ctx, messages)
	passed := answers.throughLastAccepted()
	if passed == 0 && len(answers) > 0 && !answers.askedToStop() {
		probes, err := d.probe(ctx, e, page.Events[len(answers)-1].Number, began.Last)
		if err != nil {
			return false, err
		}
		if probes.throughLastAccepted() > 0 {
			passed = len(messages)
		}
	}
	through := page.Next.Number
	if passed < len(messages) {
		through = page.Events[passed].Number - 1
	}
	failed := passed == 0 && len(messages) > 0
	if failed && ctx.Err() != nil {
		return false, ctx.Err()
	}
	return !failed && through < began.Last, d.save(ctx, e, func(p *Progress) Retries {
		if p.Replays != began.Replays {
			return Retries{}
		}
		p.noteAnswers(answers)
		if failed {
			var wakeAfter int64
			if page.CaughtUp && len(messages) < inFlight { // a new event would show whether these few are at fault
				wakeAfter = page.Next.Number
			}
			p.backOff(wakeAfter)
			return Retries{}
		}
		p.advance(through)
		_, refused := answers.sort(messages[:passed])
		return Retries{Refused: schedule(refused, p.Now)}
	})
}

// probe tells an endpoint that is down from one that refuses a long run of events.
// It sends the newest event and one at random, which will both be sent again in their turn.
func (d *Deliveries) probe(ctx context.Context, e *Endpoint, tried, last int64) (round, error) {
	if tried >= last {
		return nil, nil
	}
	var probes []Message
	for _, after := range slices.Compact([]int64{tried + rand.N(last-tried), last - 1}) {
		_, one, err := d.read(ctx, after, 1)
		if err != nil {
			return nil, err
		}
		probes = append(probes, one...)
	}
	return e.sendRound(ctx, probes), nil
}

func (d *Deliveries) read(ctx context.Context, after int64, limit int) (feed.Page, []Message, error) {
	page, err := d.feed.Read(ctx, feed.Cursor{Number: after}, feed.Filter{}, limit)
	if err != nil {
		return page, nil, err
	}
	messages := make([]Message, len(page.Events))
	for i, event := range page.Events {
		body, err := d.encode(ctx, event.Event)
		if err != nil {
			return page, nil, err
		}
		messages[i] = Message{ID: event.ID(), OrderID: event.Order.OrderID, Body: body}
	}
	return page, messages, nil
}
