package lab

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/tools/textbook"
)

// director steps the first user's clicks through the replicas as a debugger
// would: a click reports each step over HTTP, and stands still until it is answered.
type director struct {
	url    string
	server *http.Server
	staged sync.Map // request id to *click

	started  int // clicks
	epoch    time.Time
	timeline []event
}

// event is one line of a timeline.
type event struct {
	Millis  float64 `json:"ms"` // since the first click
	Replica int     `json:"replica"`
	Text    string  `json:"text"`
}

// click is one staged call.
type click struct {
	scene   *textbookScene
	replica int
	steps   chan textbook.Event
	resume  chan struct{}
	reply   chan error

	held, answered bool
	err            error // the answer
}

func startDirector() (*director, error) {
	listener, err := net.Listen("tcp", process.Addr(0))
	if err != nil {
		return nil, err
	}
	d := &director{url: "http://" + listener.Addr().String()}
	d.server = &http.Server{Handler: d, ReadHeaderTimeout: patience}
	go d.server.Serve(listener) //nolint:errcheck // it ends with stop
	return d, nil
}

func (d *director) stop() { _ = d.server.Close() }

// ServeHTTP hands a step to its click's staging, and answers once that resumes the click.
func (d *director) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var step textbook.Event
	err := json.NewDecoder(http.MaxBytesReader(w, request.Body, 1024)).Decode(&step)
	found, _ := d.staged.Load(step.RequestID)
	c, known := found.(*click)
	if err != nil || !known {
		http.Error(w, "not a step of a staged click", http.StatusBadRequest)
		return
	}
	select {
	case c.steps <- step:
	case <-request.Context().Done():
	}
	select {
	case <-c.resume:
	case <-request.Context().Done():
	}
}

// click sends the first user's next click to the next replica.
func (s *textbookScene) click() *click {
	number := s.started
	s.started++
	if number == 0 {
		s.epoch = time.Now()
	}
	requestID := fmt.Sprint(textbook.StagedPrefix, number)
	c := &click{
		scene: s, replica: s.replicaOf(0, number),
		steps: make(chan textbook.Event), resume: make(chan struct{}, 1), reply: make(chan error, 1),
	}
	s.staged.Store(requestID, c)
	go func() { c.reply <- s.place(s.ctx, 0, number, requestID) }()
	return c
}

// runTo lets the click run until it is held just after the step, or is answered without reaching it.
func (c *click) runTo(step textbook.Step) *click {
	for !c.answered && c.scene.ctx.Err() == nil {
		if c.held {
			c.held = false
			c.resume <- struct{}{}
		}
		select {
		case reached := <-c.steps:
			c.held = true
			c.record(describeStep(reached))
			if reached.Step == step {
				return c
			}
		case c.err = <-c.reply:
			c.answered = true
			c.record(describeReply(c.err))
		case <-time.After(patience):
			c.scene.abort(fmt.Errorf("a staged click on replica %d is stuck", c.replica+1))
		}
	}
	return c
}

// finish lets the click run to its answer.
func (c *click) finish() *click { return c.runTo("") }

// crash kills the replica in which the click is held, and starts it again.
func (c *click) crash() {
	replica := c.scene.pair.Orders[c.replica]
	replica.Kill()
	c.finish()
	c.scene.check(replica.Restart(c.scene.ctx))
}

func (c *click) record(text string) {
	millis := float64(time.Since(c.scene.epoch).Microseconds()) / 1000
	c.scene.timeline = append(c.scene.timeline, event{Millis: millis, Replica: c.replica + 1, Text: text})
}

func describeStep(step textbook.Event) string {
	if step.Found == nil {
		return string(step.Step)
	}
	return fmt.Sprintf("%s: %d", step.Step, *step.Found)
}

func describeReply(err error) string {
	if err == nil {
		return "answers OK"
	}
	return "answers " + string(client.Reason(err))
}
