package bench

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seckill/seckill/seckillctl/internal/output"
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
	text := output.Table{
		{"Measured", m.Time.Format(time.RFC3339)},
		{"Machine", fmt.Sprintf("%d cores of %s, %.0f GiB, %s, shared by all processes", m.Cores, m.CPU, m.MemoryMiB/1024, m.Platform)},
		{"Versions", fmt.Sprintf("Seckill %s, %s, MySQL %s, Redis %s", m.Seckill, m.Go, m.MySQL, m.Redis)},
		{"MySQL", strings.Join(settings, " ")},
		{"Replicas", fmt.Sprintf("%d order, %d voucher (the references: 1 voucher)", r.Sizes.OrderReplicas, r.Sizes.VoucherReplicas)},
		{"Figures", fmt.Sprintf("median (range); --runs %d, --duration %v", r.Sizes.Runs, r.Sizes.Duration)},
	}.String()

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
				text += "\n" + timelineTable(timeline).String()
			}
		}
		for _, v := range w.Verdicts {
			verdicts.Row(w.Name, v.Target, v.measured(), v.word())
		}
	}
	if len(verdicts) > 1 {
		text += "\n" + verdicts.String()
	}
	return text
}

func (w result) figureTable() output.Table {
	table := output.Table{{"", ""}}
	for _, f := range w.Shown {
		table[0] = append(table[0], f.label())
	}
	for _, s := range w.Systems {
		row := []string{"", s.Name}
		for _, f := range w.Shown {
			row = append(row, s.Figures[f].String())
		}
		table.Row(row...)
	}
	return table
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

func timelineTable(timeline []sample) output.Table {
	names := replicasOf(timeline[0])
	table := output.Table{append([]string{"", "seconds", "users"}, names...)}
	for _, s := range thin(timeline, timelineRows) {
		row := []string{"", fmt.Sprintf("%.0f", s.Seconds), grouped(int(s.Calls))}
		for _, name := range names {
			row = append(row, fmt.Sprintf("%.0f MiB", s.ResidentMiB[name]))
		}
		table.Row(row...)
	}
	return table
}

func replicasOf(s sample) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.ResidentMiB)), func(name string) bool { return !isReplica(name) })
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
