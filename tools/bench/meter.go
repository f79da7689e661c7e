package bench

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	sampleInterval = 200 * time.Millisecond
	mebibyte       = 1 << 20
)

// sample is every process at one moment of a run.
type sample struct {
	Seconds     float64            `json:"seconds"`
	Calls       int64              `json:"calls"`
	ResidentMiB map[string]float64 `json:"resident_mib"`
	cpuSeconds  map[string]float64
}

// meter samples processes until it is stopped.
type meter struct {
	began time.Time
	calls *atomic.Int64
	pids  []map[string]int

	samples  []sample
	stopping chan struct{}
	stopped  chan error
}

func startMeter(calls *atomic.Int64, pids ...map[string]int) (*meter, error) {
	m := &meter{
		began: time.Now(), calls: calls, pids: pids, stopping: make(chan struct{}), stopped: make(chan error, 1),
	}
	if err := m.takeSample(); err != nil {
		return nil, err
	}
	go func() { m.stopped <- m.keepSampling() }()
	return m, nil
}

// stop fails if a process has ended since the start, even if it was restarted.
func (m *meter) stop() ([]sample, error) {
	close(m.stopping)
	err := <-m.stopped
	return m.samples, err
}

func (m *meter) keepSampling() error {
	for ticks := time.Tick(sampleInterval); ; {
		select {
		case <-m.stopping:
			return m.takeSample()
		case <-ticks:
			if err := m.takeSample(); err != nil {
				return err
			}
		}
	}
}

func (m *meter) takeSample() error {
	s := sample{time.Since(m.began).Seconds(), m.calls.Load(), map[string]float64{}, map[string]float64{}}
	for _, pids := range m.pids {
		for name, pid := range pids {
			p := process.Process{Pid: int32(pid)}
			cpu, err := p.Times()
			if err != nil {
				return fmt.Errorf("read the CPU time of %s, which may have died: %w", name, err)
			}
			memory, err := p.MemoryInfo()
			if err != nil {
				return fmt.Errorf("read the memory of %s, which may have died: %w", name, err)
			}
			s.cpuSeconds[name], s.ResidentMiB[name] = cpu.User+cpu.System, float64(memory.RSS)/mebibyte
		}
	}
	m.samples = append(m.samples, s)
	return nil
}
