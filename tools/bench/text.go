package bench

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/output"
)

// timelineRows is how many steps of a soak are printed.
const timelineRows = 10

// String writes the report for people.
func (r report) String() string {
	m := r.Machine
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(m.MySQLSettings)) {
		settings = append(settings, name+"="+m.MySQLSettings[name])
	}
	heading := output.Table{
		{"Measured", m.Time.Format(time.RFC3339)},
		{
			"Machine",
			fmt.Sprintf("%d cores of %s, %.0f GiB, %s, shared by all processes", m.Cores, m.CPU,
				m.MemoryMiB/1024, m.Platform),
		},
		{"Versions", fmt.Sprintf("Seckill %s, %s, MySQL %s, Redis %s", m.Seckill, m.Go, m.MySQL, m.Redis)},
		{"MySQL", strings.Join(settings, " ")},
		{
			"Replicas",
			fmt.Sprintf("%d order, %d voucher (the references: 1 voucher)", r.Sizes.OrderReplicas,
				r.Sizes.VoucherReplicas),
		},
		{"Figures", fmt.Sprintf("median (range); --runs %d, --duration %v", r.Sizes.Runs, r.Sizes.Duration)},
	}
	heading.Field("Baseline", r.Baseline)
	text := heading.String()

	verdicts := output.Table{{"WORKLOAD", "TARGET", "MEASURED", "VERDICT"}}
	for _, w := range r.Workloads {
		text += "\n" + output.Text(w.Name+": "+w.Title) + "\n"
		if w.Void != "" {
			text += "  Void: " + output.Text(w.Void) + "\n"
			verdicts.Row(w.Name, "", "", "VOID")
			continue
		}
		text += w.figureTable().String() + "\n" + w.processTable().String()
		for _, s := range w.Systems {
			if timeline := s.timeline(); len(timeline) > 0 {
				text += "\n" + timelineTable(s.Name, timeline).String()
			}
		}
		for _, v := range w.Verdicts {
			verdicts.Row(w.Name, v.Target, v.measured(), v.word())
		}
	}
	if r.Baseline != "" {
		text += "\n" + output.Text("Ours ÷ the baseline, "+r.Baseline+", run by run") + "\n" +
			r.baselineTable().String()
	}
	if len(verdicts) > 1 {
		text += "\n" + verdicts.String()
	}
	return text
}

func (r report) baselineTable() output.Table {
	compared := []figure{callsPerSecond, p50, cpuPerCall, replicaPeak}
	table := output.Table{labelRow(compared)}
	for _, w := range r.Workloads {
		table.Row(figureRow(w.Name, compared, ratiosTo(baseline, w.Systems))...)
	}
	return table
}

func (w result) figureTable() output.Table {
	table := output.Table{labelRow(w.Shown)}
	for _, s := range w.Systems {
		table.Row(figureRow(s.Name, w.Shown, s.Figures)...)
	}
	for _, s := range w.Systems {
		if len(s.Ratios) > 0 {
			table.Row(figureRow(w.Systems[0].Name+" ÷ "+s.Name, w.Shown, s.Ratios)...)
		}
	}
	return table
}

func labelRow(figures []figure) []string {
	row := []string{"", ""}
	for _, f := range figures {
		row = append(row, f.label())
	}
	return row
}

func figureRow(name string, figures []figure, values map[figure]spread) []string {
	row := []string{"", name}
	for _, f := range figures {
		if value, ok := values[f]; ok {
			row = append(row, value.String())
		} else {
			row = append(row, "-")
		}
	}
	return row
}

func (w result) processTable() output.Table {
	all := map[string]usage{}
	for _, s := range w.Systems {
		maps.Copy(all, s.Processes)
	}
	names := slices.Sorted(maps.Keys(all))
	table := output.Table{append([]string{"", "CPU µs a call, peak MiB"}, names...)}
	for _, s := range w.Systems {
		row := []string{"", s.Name}
		for _, name := range names {
			switch u, ran := s.Processes[name]; {
			case !ran:
				row = append(row, "")
			case s.Figures[callsPerSecond].Max == 0:
				row = append(row, fmt.Sprintf("-, %.0f", u.PeakMiB))
			default:
				row = append(row, fmt.Sprintf("%s, %.0f", number(u.CPUMicrosPerCall), u.PeakMiB))
			}
		}
		table.Row(row...)
	}
	return table
}

func timelineTable(system string, timeline []sample) output.Table {
	names := replicasOf(timeline[0])
	table := output.Table{append([]string{"", system, "seconds", "users"}, names...)}
	for _, s := range thin(timeline, timelineRows) {
		row := []string{"", "", fmt.Sprintf("%.0f", s.Seconds), grouped(int(s.Calls))}
		for _, name := range names {
			row = append(row, fmt.Sprintf("%.0f MiB", s.ResidentMiB[name]))
		}
		table.Row(row...)
	}
	return table
}

func replicasOf(s sample) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.ResidentMiB)), func(name string) bool {
		return !isReplica(name)
	})
}

func (s spread) String() string {
	if s.Min == s.Max {
		return number(s.Median)
	}
	return fmt.Sprintf("%s (%s-%s)", number(s.Median), number(s.Min), number(s.Max))
}

func (v verdict) measured() string {
	if v.Ratio {
		return number(v.Measured) + "×"
	}
	return number(v.Measured)
}

func (v verdict) word() string {
	if v.Met {
		return "met"
	}
	return "MISSED"
}

// number keeps three digits, or all of those before the point.
func number(value float64) string {
	if value >= 100 {
		return grouped(int(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// grouped writes 1234567 as 1,234,567.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
