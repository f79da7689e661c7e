package lab

import (
	_ "embed"
	"errors"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/seckill/seckill/tools/textbook"
)

// pictured is the experiment whose race has a timeline.
const pictured = "local-mutex"

// The picture's grid, in pixels. Steps are evenly spaced, so that their labels never collide.
const (
	gridLeft, gridTop = 76, 112
	laneWidth         = 216
	stepHeight        = 24
	minLanes          = 3 // room for the headings
)

//go:embed picture.svg.tmpl
var pictureSource string

var pictureTemplate = template.Must(template.New("picture").Parse(pictureSource))

type point struct{ X, Y int }

// picture is a row's timeline, laid out with a lane for each replica.
type picture struct {
	row
	User          string
	UserOrders    int
	Width, Height int
	Bottom        int // of the lanes
	Lanes         []lane
	Holds         []hold
	Steps         []step
}

type lane struct{ X, Replica int }

// hold is the time for which one replica had its mutex.
type hold struct {
	point
	Height int
}

type step struct {
	point
	event
	Class string
}

// drawTimeline writes the first timeline of the rows as SVG.
func drawTimeline(w io.Writer, rows []row) error {
	i := slices.IndexFunc(rows, func(r row) bool { return r.Timeline != nil })
	if i < 0 {
		return errors.New("no sale had duplicates, so there is no timeline to draw")
	}
	return pictureTemplate.Execute(w, layOut(rows[i]))
}

func layOut(r row) picture {
	p := picture{row: r, User: userID(0), Bottom: gridTop + len(r.Timeline)*stepHeight}
	p.Width, p.Height = gridLeft+max(r.lanes(), minLanes)*laneWidth, p.Bottom+64
	for i := range r.lanes() {
		p.Lanes = append(p.Lanes, lane{gridLeft + i*laneWidth, i + 1})
	}
	lockedAt := map[int]point{}
	for i, e := range r.Timeline {
		s := step{point: point{p.Lanes[e.Replica-1].X, gridTop + i*stepHeight}, event: e, Class: "step"}
		switch {
		case e.Text == string(textbook.Locked):
			lockedAt[e.Replica] = s.point
		case strings.HasPrefix(e.Text, string(textbook.Counted)):
			s.Class = "cause"
		case e.Text == string(textbook.Inserted):
			s.Class = "order"
			p.UserOrders++
			if p.UserOrders > 1 {
				s.Class, s.Text = "damage", "inserts a duplicate"
			}
		case e.Text == describeReply(nil):
			from := lockedAt[e.Replica]
			p.Holds = append(p.Holds, hold{from, s.Y - from.Y + stepHeight})
		}
		p.Steps = append(p.Steps, s)
	}
	return p
}
