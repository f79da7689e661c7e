package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/seckill/seckill/internal/output"
)

const maxReportBytes = 64 * mebibyte

// report is all that the command found. It is what --json prints and --from reads.
type report struct {
	Machine   machine  `json:"machine"`
	Baseline  string   `json:"baseline,omitempty"` // the other build's version
	Sizes     sizes    `json:"sizes"`
	Workloads []result `json:"workloads"`
}

func readReport(path string) (r report, err error) {
	file, err := os.Open(path)
	if err != nil {
		return r, fmt.Errorf("--from: %w", err)
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(file, maxReportBytes)).Decode(&r)
	if err == nil &&
		(len(r.Workloads) == 0 || slices.ContainsFunc(r.Workloads, func(w result) bool { return len(w.Shown) == 0 })) {
		err = errors.New("it lacks workloads or their figures")
	}
	if err != nil {
		return r, fmt.Errorf("--from: %q is not a result of `seckillctl bench --json` of at most %d MiB: %w", path,
			maxReportBytes/mebibyte, err)
	}
	return r, nil
}

// void returns an error that names each void workload.
func (r report) void() (err error) {
	for _, w := range r.Workloads {
		if w.Void != "" {
			err = errors.Join(err, errors.New(output.Text(w.Name+" is void: "+w.Void)))
		}
	}
	return err
}

// result is one workload's outcome.
type result struct {
	Name     string    `json:"name"`
	Title    string    `json:"title"`
	Shown    []figure  `json:"shown"`
	Void     string    `json:"void,omitempty"` // why there are no figures
	Systems  []series  `json:"systems,omitempty"`
	Verdicts []verdict `json:"verdicts,omitempty"`
}

// series is one contender's runs of a workload.
type series struct {
	Name      string            `json:"name"`
	Figures   map[figure]spread `json:"figures"`
	Ratios    map[figure]spread `json:"ratios,omitempty"` // the first contender's figures over these
	Processes map[string]usage  `json:"processes"`        // the median CPU and the highest peak
	Runs      []run             `json:"runs"`
}

type spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func summarize(name string, runs []run) series {
	s := series{Name: name, Figures: map[figure]spread{}, Processes: map[string]usage{}, Runs: runs}
	for f := range runs[0].Figures {
		s.Figures[f] = spreadOf(runs, func(r run) float64 { return r.Figures[f] })
	}
	for process := range runs[0].Processes {
		s.Processes[process] = usage{
			CPUMicrosPerCall: spreadOf(runs, func(r run) float64 {
				return r.Processes[process].CPUMicrosPerCall
			}).Median,
			PeakMiB: spreadOf(runs, func(r run) float64 { return r.Processes[process].PeakMiB }).Max,
		}
	}
	return s
}

// ratios divides each run by the other's run of the same round, when the machine was about as fast.
// It leaves out a figure that the other lacks or had at zero.
func ratios(ours, theirs []run) map[figure]spread {
	all := map[figure]spread{}
	for f := range ours[0].Figures {
		if slices.ContainsFunc(theirs, func(r run) bool { return r.Figures[f] == 0 }) {
			continue
		}
		var quotients []float64
		for round, r := range ours {
			quotients = append(quotients, r.Figures[f]/theirs[round].Figures[f])
		}
		all[f] = newSpread(quotients)
	}
	return all
}

func spreadOf(runs []run, value func(run) float64) spread {
	var values []float64
	for _, r := range runs {
		values = append(values, value(r))
	}
	return newSpread(values)
}

func newSpread(values []float64) spread {
	slices.Sort(values)
	n := len(values)
	return spread{Median: (values[(n-1)/2] + values[n/2]) / 2, Min: values[0], Max: values[n-1]}
}

// ratiosTo returns nil if no such contender ran.
func ratiosTo(name string, systems []series) map[figure]spread {
	if i := slices.IndexFunc(systems, func(s series) bool { return s.Name == name }); i >= 0 {
		return systems[i].Ratios
	}
	return nil
}

// timeline returns the samples of a soak, or nil for any other workload.
func (s series) timeline() []sample {
	if len(s.Runs) == 0 {
		return nil
	}
	return s.Runs[0].Timeline
}

type comparison string

const (
	atLeast comparison = "≥"
	atMost  comparison = "≤"
)

// goal is a target. It bounds the median of a figure of a workload's first contender.
type goal struct {
	figure     figure
	comparison comparison
	bound      float64
	times      string // if set, the bound is on the median of the ratios to this contender
}

func (t goal) String() string {
	text := fmt.Sprintf("%s %s %v", t.figure.label(), t.comparison, t.bound)
	if t.times != "" {
		text += "× " + t.times
	}
	return text
}

type verdict struct {
	Target   string  `json:"target"`
	Measured float64 `json:"measured"`
	Ratio    bool    `json:"ratio"`
	Met      bool    `json:"met"`
}

// judge reports false if there is nothing to compare with.
func (t goal) judge(systems []series) (verdict, bool) {
	v := verdict{Target: t.String(), Measured: systems[0].Figures[t.figure].Median, Ratio: t.times != ""}
	if v.Ratio {
		ratio, ok := ratiosTo(t.times, systems)[t.figure]
		if !ok {
			return v, false
		}
		v.Measured = ratio.Median
	}
	v.Met = t.comparison == atLeast && v.Measured >= t.bound || t.comparison == atMost && v.Measured <= t.bound
	return v, true
}
