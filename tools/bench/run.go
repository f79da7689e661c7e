package bench

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/reason"
)

// figure names one number of a run. It is a key in the JSON.
type figure string

const (
	callsPerSecond      figure = "calls_per_second"
	seconds             figure = "seconds"
	p50                 figure = "p50_ms"
	p99                 figure = "p99_ms"
	slowest             figure = "slowest_ms"
	statementsPerSecond figure = "statements_per_second"
	rowsPerSecond       figure = "rows_read_per_second"
	rebuysPerSecond     figure = "rebuys_per_second"
	eventsPerSecond     figure = "events_per_second"
	eventP99            figure = "event_p99_ms"
	cpuPerCall          figure = "cpu_us_per_call" // of all processes together
	replicaPeak         figure = "replica_peak_mib"
	replicaGrowth       figure = "replica_growth"
	gatewayPeak         figure = "gateway_peak_mib"
)

var labels = map[figure]string{
	callsPerSecond:      "calls/s",
	seconds:             "seconds",
	p50:                 "p50 ms",
	p99:                 "p99 ms",
	slowest:             "slowest ms",
	statementsPerSecond: "statements/s",
	rowsPerSecond:       "rows read/s",
	rebuysPerSecond:     "rebuys/s",
	eventsPerSecond:     "events/s",
	eventP99:            "event p99 ms",
	cpuPerCall:          "CPU µs a call",
	replicaPeak:         "peak MiB of a replica",
	gatewayPeak:         "peak MiB of the gateway",
	replicaGrowth:       "growth over 10× the users",
}

func (f figure) label() string { return cmp.Or(labels[f], string(f)) }

// timelinePoints is about how many samples of a soak are kept.
const timelinePoints = 60

// run is what one trial measured.
type run struct {
	Figures   map[figure]float64    `json:"figures"`
	Outcomes  map[reason.Reason]int `json:"outcomes,omitempty"`
	Processes map[string]usage      `json:"processes"`
	Timeline  []sample              `json:"timeline,omitempty"`

	samples []sample
}

// usage is what one process spent on a run.
type usage struct {
	CPUMicrosPerCall float64 `json:"cpu_us_per_call"`
	PeakMiB          float64 `json:"peak_mib"`
}

func newRun(result *load.Result, mysql mysqlCounts, samples []sample) run {
	millis := func(percentile float64) float64 {
		return float64(result.Latency.Percentile(percentile)) / float64(time.Millisecond)
	}
	r := run{Outcomes: result.Outcomes, Processes: map[string]usage{}, samples: samples, Figures: map[figure]float64{
		callsPerSecond:      result.PerSecond(result.Calls),
		seconds:             result.Elapsed.Seconds(),
		p50:                 millis(50),
		p99:                 millis(99),
		slowest:             millis(100),
		statementsPerSecond: result.PerSecond(mysql.statements),
		rowsPerSecond:       result.PerSecond(mysql.rowsRead),
	}}
	first, last := samples[0], samples[len(samples)-1]
	for name := range first.cpuSeconds {
		u := usage{PeakMiB: peakMiB(samples, name)}
		if result.Calls > 0 {
			u.CPUMicrosPerCall = 1e6 * (last.cpuSeconds[name] - first.cpuSeconds[name]) / float64(result.Calls)
		}
		r.Processes[name] = u
		r.Figures[cpuPerCall] += u.CPUMicrosPerCall
		if isReplica(name) {
			r.Figures[replicaPeak] = max(r.Figures[replicaPeak], u.PeakMiB)
		}
	}
	return r
}

// addMemoryOverTime compares each replica's peak with its peak over the first tenth of the users.
func (r *run) addMemoryOverTime() {
	last := r.samples[len(r.samples)-1]
	tenth := slices.IndexFunc(r.samples, func(s sample) bool { return 10*s.Calls >= last.Calls })
	for name, u := range r.Processes {
		if isReplica(name) {
			r.Figures[replicaGrowth] = max(r.Figures[replicaGrowth], u.PeakMiB/peakMiB(r.samples[:tenth+1], name))
		}
	}
	r.Timeline = thin(r.samples, timelinePoints)
}

// thin returns up to count+1 evenly spaced samples, with the first and the last.
func thin(samples []sample, count int) []sample {
	if len(samples) <= count {
		return samples
	}
	kept := make([]sample, count+1)
	for i := range kept {
		kept[i] = samples[i*(len(samples)-1)/count]
	}
	return kept
}

func peakMiB(samples []sample, name string) (peak float64) {
	for _, s := range samples {
		peak = max(peak, s.ResidentMiB[name])
	}
	return peak
}

func isReplica(process string) bool { return strings.Contains(process, "-svc-") }
