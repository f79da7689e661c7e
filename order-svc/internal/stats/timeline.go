package stats

import "slices"

const maxIntervals = 240

// steps are in seconds, and each divides the next. Past the last, a step doubles.
var steps = []int64{1, 5, 15, 60, 5 * 60, 15 * 60, 3600, 6 * 3600, 24 * 3600}

// Timeline counts the orders placed in equal intervals, which lengthen as the sale does.
type Timeline struct {
	Begin  int64   `json:"begin"` // in Unix seconds, a multiple of Step
	Step   int64   `json:"step"`
	Orders []int64 `json:"orders"`
}

// Add counts orders that were placed in one second.
func (t *Timeline) Add(second, orders int64) {
	if len(t.Orders) == 0 {
		t.Step = max(t.Step, steps[0])
		t.Begin, t.Orders = second-second%t.Step, []int64{0}
	}
	for max(second/t.Step, t.Begin/t.Step+int64(len(t.Orders))-1)-min(second, t.Begin)/t.Step >= maxIntervals {
		t.lengthen()
	}
	if earlier := t.Begin/t.Step - second/t.Step; earlier > 0 {
		t.Begin, t.Orders = t.Begin-earlier*t.Step, append(make([]int64, earlier), t.Orders...)
	}
	i := int((second - t.Begin) / t.Step)
	t.Orders = append(t.Orders, make([]int64, max(i+1-len(t.Orders), 0))...)
	t.Orders[i] += orders
}

func (t *Timeline) lengthen() {
	longer := Timeline{Step: 2 * t.Step}
	if i := slices.IndexFunc(steps, func(step int64) bool { return step > t.Step }); i >= 0 {
		longer.Step = steps[i]
	}
	longer.merge(*t, 1)
	*t = longer
}

func (t *Timeline) merge(other Timeline, sign int64) {
	for t.Step < other.Step {
		t.lengthen()
	}
	for i, orders := range other.Orders {
		t.Add(other.Begin+int64(i)*other.Step, sign*orders)
	}
}
