package order_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/order-svc/internal/order"
)

// Times are minutes after the sale of an order that is due at 15.
func TestTheDeadlineAfterExtensions(t *testing.T) {
	at := func(minute int) time.Time { return deadline.Add(time.Duration(minute-15) * time.Minute) }
	outage := func(begin, end int) order.Extension {
		return order.Extension{Begin: at(begin), End: at(end), Outage: true}
	}
	operator := func(begin, end int) order.Extension { return order.Extension{Begin: at(begin), End: at(end)} }
	type all = []order.Extension
	const expired = -1

	for name, c := range map[string]struct {
		extensions       all
		lapse, now, want int
	}{
		"an outage before the sale":              {extensions: all{outage(-9, -1)}, now: 14, want: 15},
		"an outage that began before the sale":   {extensions: all{outage(-9, 4)}, now: 5, want: 19},
		"an outage within the window":            {extensions: all{outage(2, 7)}, now: 15, want: 20},
		"an outage past the deadline":            {extensions: all{outage(10, 100)}, now: 100, want: 105},
		"an outage from the deadline on":         {extensions: all{outage(15, 100)}, now: 100, want: expired},
		"the time given back runs out":           {extensions: all{outage(10, 100)}, now: 105, want: expired},
		"an outage in the time given back":       {extensions: all{outage(10, 20), outage(24, 30)}, now: 30, want: 31},
		"outages that overlap":                   {extensions: all{outage(0, 10), outage(5, 12), outage(6, 8)}, now: 12, want: 27},
		"an outage up to the lapse":              {extensions: all{outage(2, 7)}, lapse: 17, now: 8, want: 17},
		"an outage after an outdated lapse":      {extensions: all{outage(2, 7)}, lapse: 1, now: 8, want: 20},
		"the operator's, before the order's due": {extensions: all{operator(1, 60)}, now: 14, want: 15},
		"the operator's":                         {extensions: all{operator(1, 60)}, now: 15, want: 60},
		"the operator's, too late":               {extensions: all{operator(15, 60)}, now: 16, want: expired},
		"an outage during the operator's":        {extensions: all{operator(1, 60), outage(10, 70)}, now: 70, want: 120},
		"the operator's during an outage":        {extensions: all{outage(10, 30), operator(20, 60)}, now: 30, want: 60},
	} {
		t.Run(name, func(t *testing.T) {
			o := order.New(order.Entry{CreateTime: at(0), PayDeadline: at(15)}, order.Price{})
			o.Extensions = c.extensions
			if c.lapse != 0 {
				o.LapseTime = at(c.lapse)
			}
			for range 2 { // no outage is given back twice
				if err := o.Take(order.ApplyExtensions, at(c.now)); c.want != expired {
					require.NoError(t, err)
				}
			}
			if c.want == expired {
				assert.Equal(t, order.Expired, o.CancelReason)
				return
			}
			assert.Equal(t, order.Unpaid, o.Status)
			assert.Equal(t, at(c.want), o.Deadline)
		})
	}
}
