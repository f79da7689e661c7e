package rush

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/audit"
)

// verdicts are the outcomes that answer a buyer. Any other is a failed call.
var verdicts = []reason.Reason{
	load.OK, reason.SoldOut, reason.AlreadyOrdered, reason.SaleNotStarted, reason.SaleEnded, reason.SalePaused,
	reason.TooManyCancellations,
	reason.SaleCancelled,
}

type report struct {
	voucherID int64
	result    *load.Result
	waits     int64

	entries  bool           // the calls entered a draw, and placed no order
	audit    *orderv1.Audit // nil if the rush could not be checked
	findings findings
}

func (r *report) failedCalls() int {
	failed := r.result.Calls
	for _, outcome := range verdicts {
		failed -= r.result.Outcomes[outcome]
	}
	return failed
}

func (r *report) verdict(failOnError bool) error {
	switch {
	case !r.audit.GetConsistent():
		return audit.Verdict(r.audit)
	case r.findings.broken() > 0:
		return fmt.Errorf("the stored orders contradict %d of the replies", r.findings.broken())
	case r.failedCalls() == r.result.Calls:
		return errors.New("every call failed, so the rush has shown nothing")
	case failOnError && r.failedCalls() > 0:
		return fmt.Errorf("%d of the calls failed", r.failedCalls())
	}
	return nil
}

func (r *report) print(out output.Printer) error {
	if out.JSON {
		return json.NewEncoder(out).Encode(r.summary())
	}
	text := "\n" + r.outcomes() + "\n" + r.speed()
	if r.audit != nil {
		text += "\n" + audit.Describe(r.audit) + "\n" + r.findings.describe()
	}
	_, err := io.WriteString(out, text)
	return err
}

// outcomes lists the most frequent first, and one message for each kind of failure.
func (r *report) outcomes() string {
	counts := r.result.Outcomes
	table := output.Table{{"OUTCOME", "CALLS"}}
	for _, outcome := range slices.SortedFunc(maps.Keys(counts), func(a, b reason.Reason) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	}) {
		example := ""
		if !slices.Contains(verdicts, outcome) {
			example = "failed, such as " + r.result.Examples[outcome].Error()
		}
		table.Row(string(outcome), output.Int(counts[outcome]), example)
	}
	return table.String()
}

func (r *report) speed() string {
	var table output.Table
	table.Field("Sent", fmt.Sprintf("%d calls in %v", r.result.Calls, r.result.Elapsed.Round(time.Millisecond)))
	throughput := fmt.Sprintf("%.0f calls/s", r.result.PerSecond(r.result.Calls))
	if !r.entries {
		throughput += fmt.Sprintf(", %.0f orders/s", r.ordersPerSecond())
	}
	table.Field("Throughput", throughput)
	l := r.latency()
	table.Field("Latency",
		fmt.Sprintf("p50 %.1f ms, p90 %.1f ms, p99 %.1f ms, max %.1f ms", l.P50, l.P90, l.P99, l.Max))
	if r.waits > 0 {
		table.Field("Told to wait", fmt.Sprintf("%d times, by RATE_LIMITED or OVERLOADED", r.waits))
	}
	return table.String()
}

func (r *report) ordersPerSecond() float64 {
	if r.entries {
		return 0
	}
	return r.result.PerSecond(r.result.Outcomes[load.OK])
}

func (f findings) describe() string {
	if d := f.Draw; d != nil {
		return fmt.Sprintf("Draw: %d entrants, and %d orders within %.1f s of its close\n%s", d.Entrants,
			f.StoredOrders, d.Seconds, output.Table{
				{"", "Users with a second ticket", output.Int(d.SecondTickets)},
				{"", "Offers that differ from the recomputed draw", output.Int(d.WrongOffers)},
			})
	}
	if f.broken() == 0 {
		return fmt.Sprintf("Replies: all agree with the %d orders stored\n", f.StoredOrders)
	}
	return fmt.Sprintf("Replies: CONTRADICTED by the %d orders stored\n%s", f.StoredOrders, output.Table{
		{"", "OK, but the order is not stored", output.Int(f.LostOrders)},
		{"", "Refused, but became an order", output.Int(f.RefusedButStored)},
		{"", "ALREADY_ORDERED, but the user has no order", output.Int(f.FalseAlreadyOrdered)},
		{"", "SOLD_OUT, but stock remains", output.Int(f.FalseSoldOut)},
	})
}

// summary is the report's JSON form.
type summary struct {
	VoucherID       int64                 `json:"voucher_id,string"`
	Calls           int                   `json:"calls"`
	FailedCalls     int                   `json:"failed_calls"`
	Outcomes        map[reason.Reason]int `json:"outcomes"`
	Waits           int64                 `json:"waits"`
	Seconds         float64               `json:"seconds"`
	CallsPerSecond  float64               `json:"calls_per_second"`
	OrdersPerSecond float64               `json:"orders_per_second"`
	Latency         latency               `json:"latency_ms"`
	Audit           *output.Message       `json:"audit,omitempty"`
	Replies         *findings             `json:"replies,omitempty"`
	PromisesKept    bool                  `json:"promises_kept"`
}

func (r *report) summary() summary {
	s := summary{
		VoucherID:       r.voucherID,
		Calls:           r.result.Calls,
		FailedCalls:     r.failedCalls(),
		Outcomes:        r.result.Outcomes,
		Waits:           r.waits,
		Seconds:         r.result.Elapsed.Seconds(),
		CallsPerSecond:  r.result.PerSecond(r.result.Calls),
		OrdersPerSecond: r.ordersPerSecond(),
		Latency:         r.latency(),
	}
	if r.audit != nil {
		s.Audit, s.Replies = &output.Message{Message: r.audit}, &r.findings
		s.PromisesKept = r.audit.GetConsistent() && r.findings.broken() == 0
	}
	return s
}

// latency is in milliseconds.
type latency struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

func (r *report) latency() latency {
	at := func(p float64) float64 { return float64(r.result.Latency.Percentile(p).Microseconds()) / 1000 }
	return latency{P50: at(50), P90: at(90), P99: at(99), Max: at(100)}
}
