package bench

import (
	"fmt"
	"html"
	"strings"

	"github.com/seckill/seckill/internal/output"
)

// The chart is a column of panels, one for each workload. Lengths are in pixels.
const (
	chartWidth = 760
	margin     = 24
	plotLeft   = 170
	plotWidth  = 420
	plotHeight = 90
	rowHeight  = 22
	barHeight  = 16

	ink   = "#1f2328"
	faint = "#59636e"
	blue  = "#2f81f7"
	grey  = "#b6bec8"
	green = "#1a7f37"
	red   = "#cf222e"
)

var lineColours = []string{blue, "#8250df", "#bc4c00", green}

// canvas is an SVG body that grows downwards.
type canvas struct {
	strings.Builder
	y float64 // the baseline of the last row
}

func drawChart(r report) string {
	c := &canvas{y: margin - 8}
	for _, w := range r.Workloads {
		if w.Void == "" && len(w.Systems) > 0 {
			c.panel(w)
		}
	}
	m := r.Machine
	c.y += rowHeight
	c.text(margin, c.y, faint, `font-size="11"`,
		fmt.Sprintf("Bars are medians of %d runs, and whiskers their range. MySQL %s, Redis %s.",
			r.Sizes.Runs, m.MySQL, m.Redis))
	c.y += 16
	c.text(margin, c.y, faint, `font-size="11"`,
		fmt.Sprintf("All processes, the load generator too, share %d cores of %s.", m.Cores, m.CPU))
	if r.Baseline != "" {
		c.y += 16
		c.text(margin, c.y, faint, `font-size="11"`, "The baseline is Seckill "+r.Baseline+".")
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%.0[2]f" viewBox="0 0 %[1]d %.0[2]f" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="13">
<title>Seckill's benchmark</title>
<rect width="%[1]d" height="%.0[2]f" fill="#fff"/>
%[3]s</svg>
`, chartWidth, c.y+margin, c.String())
}

func (c *canvas) panel(w result) {
	c.y += rowHeight
	c.text(margin, c.y, ink, `font-size="15" font-weight="bold"`, w.Title)
	c.y += 18
	if timeline := w.Systems[0].timeline(); len(timeline) > 0 {
		c.text(margin, c.y, faint, `font-size="12"`, "resident memory of each replica")
		c.lines(timeline)
	} else {
		c.text(margin, c.y, faint, `font-size="12"`, caption(w.Shown[0]))
		c.bars(w.Systems, w.Shown[0])
	}
	for _, v := range w.Verdicts {
		colour := red
		if v.Met {
			colour = green
		}
		c.y += 18
		c.text(plotLeft, c.y, colour, `font-size="12"`,
			fmt.Sprintf("Target %s: %s, %s", v.Target, v.measured(), v.word()))
	}
	c.y += 16
}

func caption(f figure) string {
	if f == callsPerSecond {
		return f.label() + ", more is better"
	}
	return f.label() + ", less is better"
}

func (c *canvas) bars(systems []series, f figure) {
	var longest float64
	for _, s := range systems {
		longest = max(longest, s.Figures[f].Max)
	}
	for _, s := range systems {
		c.y += rowHeight
		value, middle, colour := s.Figures[f], c.y-4, grey
		if strings.HasPrefix(s.Name, seckill.name) {
			colour = blue
		}
		x := func(v float64) float64 { return plotLeft + plotWidth*share(v, longest) }
		c.text(plotLeft-10, c.y, ink, `text-anchor="end"`, s.Name)
		fmt.Fprintf(c, `<rect x="%d" y="%.1f" width="%.1f" height="%d" fill="%s"/>`+"\n", plotLeft, middle-barHeight/2,
			x(value.Median)-plotLeft, barHeight, colour)
		if value.Min < value.Max {
			c.path(ink, fmt.Sprintf("M%.1f %.1f v6 m0 -3 H%.1f m0 -3 v6", x(value.Min), middle-3, x(value.Max)))
		}
		c.text(x(value.Max)+8, c.y, ink, "", number(value.Median))
	}
}

func (c *canvas) lines(timeline []sample) {
	names, last := replicasOf(timeline[0]), timeline[len(timeline)-1]
	var highest float64
	for _, name := range names {
		highest = max(highest, peakMiB(timeline, name))
	}
	top := c.y + 14
	bottom := top + max(plotHeight, 16*float64(len(names)))
	c.path(grey, fmt.Sprintf("M%d %.1f V%.1f h%d", plotLeft, top, bottom, plotWidth))
	c.text(plotLeft-10, top+4, faint, `text-anchor="end"`, fmt.Sprintf("%.0f MiB", highest))
	c.text(plotLeft-10, bottom+4, faint, `text-anchor="end"`, "0")
	for i, name := range names {
		var points []string
		for _, s := range timeline {
			points = append(points, fmt.Sprintf("%.1f %.1f",
				plotLeft+plotWidth*share(s.Seconds, last.Seconds),
				bottom-(bottom-top)*share(s.ResidentMiB[name], highest)))
		}
		colour := lineColours[i%len(lineColours)]
		c.path(colour, "M"+strings.Join(points, " L"))
		c.text(plotLeft+plotWidth+10, top+4+16*float64(i), colour, "", name)
	}
	c.y = bottom + 16
	c.text(plotLeft+plotWidth, c.y, faint, `text-anchor="end"`,
		fmt.Sprintf("%.0f s, %s users", last.Seconds, grouped(int(last.Calls))))
}

func (c *canvas) text(x, y float64, colour, attributes, words string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" fill="%s" %s>%s</text>`+"\n", x, y, colour, attributes,
		html.EscapeString(output.Text(words)))
}

func (c *canvas) path(colour, steps string) {
	fmt.Fprintf(c, `<path d="%s" fill="none" stroke="%s" stroke-width="1.25"/>`+"\n", steps, colour)
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}
