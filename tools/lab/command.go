// Package lab is the `seckillctl lab` command. It runs one sale for each way of
// guarding it, on real processes, and counts what went wrong.
package lab

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/stack"
)

const (
	minSize = 5 // users or units: enough for any staged race
	maxSize = 100_000
)

// Command runs experiments on a private MySQL and Redis, which it removes afterwards.
type Command struct {
	Names    []string `arg:"" optional:"" name:"name" help:"The experiments to run. By default, all."`
	List     bool     `help:"Name the experiments, and run none."`
	Replicas int      `default:"3" help:"Order service processes."`
	Users    int      `default:"1000" help:"Buyers in each sale."`
	Stock    int      `default:"500" help:"Units in each sale."`
	JSON     bool     `help:"Print a JSON list."`
	Timeline string   `placeholder:"FILE" help:"Also draw the race of local-mutex, as SVG."`
}

// Validate checks the flags' limits.
func (c *Command) Validate() error {
	switch {
	case c.Replicas < 1 || c.Replicas > stack.MaxReplicas:
		return fmt.Errorf("--replicas must be from 1 to %d", stack.MaxReplicas)
	case c.Users < minSize || c.Users > maxSize:
		return fmt.Errorf("--users must be from %d to %d", minSize, maxSize)
	case c.Stock < minSize || c.Stock > maxSize:
		return fmt.Errorf("--stock must be from %d to %d", minSize, maxSize)
	}
	return nil
}

// Run runs the experiments and prints the results. A technique that fails is a result, not an error.
func (c *Command) Run(ctx context.Context, stdout io.Writer) error {
	asked := size{replicas: c.Replicas, users: c.Users, stock: c.Stock, clicks: clicksPerUser}
	chosen, err := choose(experiments(asked), c.Names)
	if err != nil {
		return err
	}
	if c.List {
		return printList(stdout, chosen, c.JSON)
	}
	if c.Timeline != "" &&
		(c.Replicas < 2 || !slices.ContainsFunc(chosen, func(e experiment) bool { return e.Name == pictured })) {
		return fmt.Errorf("--timeline needs the experiment %s, on two or more replicas", pictured)
	}

	rows, runErr := runAll(ctx, chosen)
	if ctx.Err() != nil {
		runErr = fmt.Errorf("the lab was stopped: %w", context.Cause(ctx))
	}
	if len(rows) > 0 {
		if err := printRows(stdout, asked, rows, c.JSON); err != nil {
			return err
		}
	}
	if runErr != nil || c.Timeline == "" {
		return runErr
	}
	var svg bytes.Buffer
	if err := drawTimeline(&svg, rows); err != nil {
		return err
	}
	return os.WriteFile(c.Timeline, svg.Bytes(), 0o644)
}

// choose returns the named experiments in the order given, each once.
func choose(all []experiment, names []string) ([]experiment, error) {
	if len(names) == 0 {
		return all, nil
	}
	var chosen []experiment
	for _, typed := range names {
		named := func(e experiment) bool { return strings.EqualFold(e.Name, strings.TrimSpace(typed)) }
		i := slices.IndexFunc(all, named)
		if i < 0 {
			return nil, fmt.Errorf("there is no experiment %q; `seckillctl lab --list` names them", typed)
		}
		if !slices.ContainsFunc(chosen, named) {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// runAll returns the rows of the trials that finished, also after an error.
func runAll(ctx context.Context, chosen []experiment) ([]row, error) {
	output.Note("Starting a private MySQL")
	bench, err := openWorkbench(ctx)
	if err != nil {
		return nil, err
	}
	defer bench.close()

	var rows []row
	for _, e := range chosen {
		output.Note("Running %s", e.Name)
		for _, t := range e.trials {
			r, err := t.run(ctx, bench)
			if err != nil {
				return rows, fmt.Errorf("%s: %w", e.Name, err)
			}
			r.Name, r.Verdict = e.Name, r.judge()
			rows = append(rows, r)
		}
	}
	return rows, nil
}
