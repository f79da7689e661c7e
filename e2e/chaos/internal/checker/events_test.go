package checker

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// tell gives a sound sale the feed, the webhooks and the statistics that it should have.
func (s *sale) tell() {
	s.told = &Told{Webhooks: map[Standing]bool{}, Stats: map[int64]map[Status]Total{1: {Unpaid: {2, 2, 10, 0}, Cancelled: {1, 1, 5, 0}}}}
	for i := range s.Orders {
		o := &s.Orders[i]
		o.Status, o.Version, o.Price = Unpaid, 1, 5
		s.told.Feed = append(s.told.Feed, Standing{Voucher: 1, Order: o.ID, User: o.User, Status: Unpaid, Version: 1})
	}
	s.Orders[1].Status, s.Orders[1].Version = Cancelled, 2
	s.told.Feed = append(s.told.Feed, Standing{Voucher: 1, Order: 12, User: "bob", Status: Cancelled, Version: 2})
	for _, event := range s.told.Feed {
		s.told.Webhooks[event] = true
	}
}

func TestEachDoctoredFeedIsCaught(t *testing.T) {
	for promise, doctors := range map[Promise]map[string]func(*Told){
		"": {"nothing": func(*Told) {}},
		ChangesAreTold: {
			"a lost PLACED":      func(t *Told) { t.Feed = t.Feed[1:] },
			"a lost last change": func(t *Told) { t.Feed = t.Feed[:3] },
			"a repeat":           func(t *Told) { t.Feed = append(t.Feed, t.Feed[3]) },
			"two out of order":   func(t *Told) { slices.Reverse(t.Feed) },
			"another's order":    func(t *Told) { t.Feed[0].User = "dee" },
			"an order from air": func(t *Told) {
				t.Feed = append(t.Feed, Standing{Voucher: 1, Order: 99, User: "dee", Status: Unpaid, Version: 1})
			},
			"one before a commit": func(t *Told) { t.Uncommitted = t.Feed[3:] },
		},
		MoneyAddsUp: {"a refund from air": func(t *Told) { t.Feed[3].RefundID, t.Feed[3].RefundAmount = "12-2", 5 }},
		WebhooksArrive: {
			"a lost one":   func(t *Told) { delete(t.Webhooks, t.Feed[3]) },
			"one from air": func(t *Told) { t.Webhooks[Standing{Order: 99}] = true },
		},
		StatsConcur: {"wrong money": func(t *Told) { t.Stats[1][Unpaid] = Total{2, 2, 11, 0} }},
	} {
		for name, doctor := range doctors {
			s := soundSale()
			s.tell()
			doctor(s.told)
			if promise == "" {
				assert.Empty(t, s.broken())
			} else {
				assert.Contains(t, s.broken(), promise, name)
			}
		}
	}
}
