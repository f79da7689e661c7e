package lab

import (
	"fmt"
	"slices"
	"strings"
)

// row is the result of one sale. Its verdict is INCONCLUSIVE if calls that failed, as on a very busy machine,
// could explain the missing orders.
type row struct {
	Name     string `json:"name"`
	Variant  string `json:"variant"`
	Replicas int    `json:"replicas"`
	Users    int    `json:"users"`
	Clicks   int    `json:"clicks"`
	Stock    int    `json:"stock"`

	Orders         int `json:"orders"`
	Oversold       int `json:"oversold"`         // orders beyond the stock
	Duplicates     int `json:"duplicates"`       // orders beyond each user's first
	Unsold         int `json:"unsold"`           // units left, though as many users have no order
	Lost           int `json:"lost"`             // units neither in stock nor in an order
	CallsPerSecond int `json:"calls_per_second"` // with 128 in flight, refusals included; a rough guide
	FailedCalls    int `json:"failed_calls"`     // neither an order nor a refusal

	// Only some stagings can show these.
	Vanished      int     `json:"vanished,omitempty"`   // OK replies beyond the stored orders
	LockedOut     int     `json:"locked_out,omitempty"` // this and the next two are what the forced race showed of the lock
	WrongUnlocks  int     `json:"wrong_unlocks,omitempty"`
	Holders       int     `json:"holders,omitempty"`
	Repeats       *int    `json:"repeats,omitempty"`        // seckill_ledger_repeats_total
	Repaired      int     `json:"repaired,omitempty"`       // stranded units that became orders
	RepairSeconds float64 `json:"repair_seconds,omitempty"` // from the replicas' restart

	Verdict  string  `json:"verdict"`
	Staging  string  `json:"staging,omitempty"`
	Timeline []event `json:"timeline,omitempty"`
}

func (r row) title() string {
	if r.Variant == "" {
		return r.Name
	}
	return r.Name + " (" + r.Variant + ")"
}

// lanes is how many replicas the timeline reaches.
func (r row) lanes() int {
	return slices.MaxFunc(r.Timeline, func(a, b event) int { return a.Replica - b.Replica }).Replica
}

// timedOut is how many missing orders the machine may be to blame for. A staging fails calls on purpose.
func (r row) timedOut() int {
	if r.Staging != "" {
		return 0
	}
	return r.FailedCalls
}

// judge puts the figures into words. It knows nothing of what the experiment expects.
func (r row) judge() string {
	var faults []string
	for _, fault := range []struct {
		found bool
		text  string
	}{
		{r.Holders > 1, "two holders"},
		{r.WrongUnlocks > 0, "deletes another's lock"},
		{r.LockedOut > 0, "a user is locked out for good"},
		{r.Oversold > 0, "oversells"},
		{r.Duplicates > 0, "duplicates"},
		{r.Unsold > r.timedOut(), "buyers refused, stock left"},
		{r.Lost > r.timedOut(), "loses stock"},
		{r.Vanished > 0, "confirmed orders are gone"},
	} {
		if fault.found {
			faults = append(faults, fault.text)
		}
	}
	verdict := "ok"
	if len(faults) > 0 {
		verdict = "BROKEN: " + strings.Join(faults, "; ")
	} else if r.Unsold > 0 || r.Lost > 0 {
		verdict = "INCONCLUSIVE: failed calls may explain the missing orders; run it on a quieter machine"
	}

	switch {
	case r.Repaired > 0:
		verdict += fmt.Sprintf("; %d stranded units became orders in %.1f s", r.Repaired, r.RepairSeconds)
	case r.Repeats != nil:
		verdict += fmt.Sprintf("; %d repeats got past the lock to the ledger", *r.Repeats)
	case r.Holders == 1:
		verdict += "; one holder"
	}
	if r.FailedCalls > 0 {
		verdict += fmt.Sprintf("; %d calls failed", r.FailedCalls)
	}
	return verdict
}
