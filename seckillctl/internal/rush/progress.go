package rush

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const redrawInterval = 200 * time.Millisecond

// progress draws a bar on a terminal. It redraws on a timer, so that a call
// pays for no more than a counter.
type progress struct {
	finished atomic.Int64
	done     chan struct{}
	drawing  sync.WaitGroup
}

func showProgress(calls int) *progress {
	p := &progress{done: make(chan struct{})}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		p.drawing.Go(func() { p.draw(calls) })
	}
	return p
}

func (p *progress) draw(calls int) {
	bar := progressbar.NewOptions(calls,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
	for redraw := time.Tick(redrawInterval); ; {
		select {
		case <-p.done:
			_ = bar.Finish()
			return
		case <-redraw:
			_ = bar.Set64(p.finished.Load())
		}
	}
}

// stop returns once the bar is erased.
func (p *progress) stop() {
	close(p.done)
	p.drawing.Wait()
}
