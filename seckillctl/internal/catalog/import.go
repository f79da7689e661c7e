package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

const (
	// A sheet with fewer rows than rowsPerCaller is written in order, so that its vouchers are listed in order.
	rowsPerCaller  = 200
	maxCallers     = 16
	redrawInterval = 200 * time.Millisecond
)

// Import creates and updates vouchers from a sheet.
type Import struct {
	File            *os.File         `arg:"" help:"A CSV file or an xlsx workbook, or - for standard input."`
	DryRun          bool             `help:"Check the rows and show the differences, but change nothing."`
	ChangeLiveStock bool             `help:"Change the stock even of a sale that has begun."`
	Zone            cell.Zone        `placeholder:"ZONE" help:"Of times that have none: Europe/Berlin, +08:00, UTC or local."`
	Currency        string           `placeholder:"CODE" help:"Of new vouchers whose row names none."`
	Dates           cell.DateOrder   `enum:"dmy,mdy," default:"" placeholder:"ORDER" help:"Whether 03/04/2027 is dmy or mdy."`
	Decimal         cell.DecimalMark `enum:"point,comma," default:"" placeholder:"MARK" help:"Whether decimals follow a point or a comma, which 1,234 leaves open."`
	Ignore          []string         `placeholder:"HEADING" help:"Columns to skip, such as notes."`
	grid.Source
}

// Help implements kong.HelpProvider.
func (*Import) Help() string {
	return "Rows are matched to vouchers by external_ref and shop, and all are checked before any is written. " +
		"A new voucher also needs title, price, stock, begin (a time, or now) and end. " +
		"Rows that share a ref and differ in variant are one voucher. The columns are " +
		strings.Join(columnNames(), ", ") + "."
}

// Run imports the file.
func (c *Import) Run(ctx context.Context, vouchers service, out output.Printer) error {
	table, err := c.Read(c.File, isHeading)
	if errors.Is(err, grid.ErrNoHeading) {
		err = fmt.Errorf("%w, which names external_ref and other columns such as title, price, stock and end", err)
	}
	if err != nil {
		return fmt.Errorf("%s: %s", output.Text(c.File.Name()), output.Text(err.Error()))
	}
	places, mistakes := readHeading(table, c.Ignore)
	mistakes = append(mistakes, surplusCells(table, c.Ignore)...)
	entries, err := c.check(ctx, vouchers, table, places)
	for _, e := range entries {
		mistakes = append(mistakes, e.mistakes...)
	}
	switch {
	case err != nil:
		return fmt.Errorf("nothing was changed: %w", err)
	case len(mistakes) > 0:
		return refuse(out, mistakes)
	case c.DryRun:
		return c.summarize(out, entries, "A dry run. To create: %d, to update: %d, unchanged: %d")
	}
	return c.write(ctx, vouchers, out, entries)
}

// check returns an entry for each row, with its mistakes.
func (c *Import) check(ctx context.Context, vouchers service, table grid.Table, places layout) ([]*entry, error) {
	existing, err := listStored(ctx, vouchers)
	if err != nil {
		return nil, err
	}
	notation := cell.Notation{
		Zone: c.Zone.Location, Dates: c.Dates, Decimal: c.Decimal,
		Currency: strings.ToUpper(strings.TrimSpace(c.Currency)),
	}
	entries := plan(table, places, existing, notation)
	return entries, forEach(ctx, "Checking", entries, func(e *entry) error {
		if e.wanted != nil && !e.isNew() && hasBegun(e.before, existing.now) && !c.ChangeLiveStock {
			for _, r := range e.restocks() {
				e.faultIn(r.row, stockColumn, fmt.Sprintf("it is %d now; %v", r.from, errLiveStock))
			}
			for i := len(e.before.GetVariants()); i < len(e.wanted.GetVariants()); i++ {
				e.faultIn(e.variantRows[i], variantColumn, fmt.Sprintf("is new; %v", errLiveStock))
			}
		}
		return e.check(ctx, vouchers)
	})
}

func (c *Import) write(ctx context.Context, vouchers service, out output.Printer, entries []*entry) error {
	err := forEach(ctx, "Writing", entries, func(e *entry) error {
		if err := (writer{vouchers, c.ChangeLiveStock}).write(ctx, e); err != nil {
			return fmt.Errorf("row %d: %w", e.row.Number, err)
		}
		e.done = true
		return nil
	})
	if err != nil {
		err = fmt.Errorf("%w\nThe import is incomplete. Run it again to finish it: no voucher is created twice", err)
	}
	done := slices.DeleteFunc(entries, func(e *entry) bool { return !e.done })
	return errors.Join(err, c.summarize(out, done, "Created: %d, updated: %d, unchanged: %d"))
}

func (c *Import) summarize(out output.Printer, entries []*entry, totalsFormat string) error {
	totals := map[action]int{}
	outcomes := xslices.Map(entries, func(e *entry) outcome {
		o := e.outcome(cell.Notation{Zone: cmp.Or(c.Zone.Location, time.Local)})
		totals[o.Action]++
		return o
	})
	err := report(out, outcomes, c.DryRun)
	output.Note(totalsFormat, totals[created], totals[updated], totals[unchanged])
	return err
}

// forEach works on several entries at once, with a bar on a terminal.
// After a failure it starts no more, but lets those under way end.
func forEach(ctx context.Context, label string, entries []*entry, work func(*entry) error) error {
	bar := progressbar.NewOptions(max(len(entries), 1),
		progressbar.OptionSetDescription(label), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(redrawInterval),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
	defer func() { _ = bar.Finish() }()
	callers, running := errgroup.WithContext(ctx)
	callers.SetLimit(min(1+len(entries)/rowsPerCaller, maxCallers))
	for _, e := range entries {
		callers.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			_ = bar.Add(1)
			return work(e)
		})
	}
	return callers.Wait()
}
