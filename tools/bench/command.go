// Package bench is the `seckillctl bench` command. It measures the services
// beside three references and another build, on a private MySQL and Redis.
//
// Each run starts its own processes on its own databases and removes them
// afterwards, so no system is even idle while another is measured.
//
// How some workloads are measured:
//
//   - payments: 1,024 callers pay distinct orders, placed beforehand and shuffled. Each confirmed payment must then be
//     stored on its own order, and no other. A run that uses up its orders is void: raise --max-payment-rate.
//   - trickle: sold-out, while winners cancel 5 orders a second and the crowd buys the returned units. It takes turns
//     with a plain sold-out. Rebuys have a target too, since it is easy to refuse fast by never selling again.
//   - feed, feed-wins: The delay runs from the time of the change, which the event carries, to its arrival at a
//     WatchOrderEvents reader.
//   - webhook: The endpoint shares the two cores with the sale. Under wins it falls behind, and catches up afterwards.
//   - http-wins: The callers use HTTP/1.1 and JSON. They and the gateway share the two cores.
//   - http-streams: One run of 21 s, with the longest rules and 20 purchases a second.
//   - waiting-pages: Statements are counted while nothing happens. The extra ones are each replica's reads of the
//     feed, however many pages are open. Then some pages get an offer, and pay it or let it expire.
//   - paced, locked: Calls go out at a set rate, and each is timed from when it was due.
//   - memory: Resident memory is read five times a second, in this and every other workload.
package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/stack"
)

// Command runs workloads and judges them against their targets.
type Command struct {
	Names    []string `arg:"" optional:"" name:"name" help:"The workloads to run. By default, all."`
	List     bool     `help:"Name the workloads and their targets, and run none."`
	Baseline string   `type:"existingdir" placeholder:"DIR" help:"Also run the voucher-svc and order-svc in DIR, and compare ours with them."`
	OnlyOurs bool     `help:"Leave out the references, and the targets that need them. A --baseline still runs."`
	Pprof    bool     `help:"Serve pprof in our services, and print its addresses and the DSNs at each run."`
	JSON     bool     `help:"Print JSON, with the figures of every run."`
	Chart    string   `placeholder:"FILE" help:"Also draw the result as SVG."`
	From     string   `placeholder:"FILE" help:"Run nothing, and show a result that was saved from --json."`

	Sizes sizes `embed:"" group:"Sizes (the targets are meant for the defaults)"`
}

// sizes shape the workloads.
type sizes struct {
	Runs            int           `json:"runs" default:"5" help:"Runs of each system in each workload."`
	Duration        time.Duration `json:"duration_ns" default:"3s" help:"The length of a run. Its warm-up is a quarter of that."`
	Callers         int           `json:"callers" default:"1024" help:"Calls in flight."`
	OrderReplicas   int           `json:"order_replicas" default:"2" help:"Order service processes, in every system."`
	VoucherReplicas int           `json:"voucher_replicas" default:"1" help:"Our voucher-svc processes. The references always have one."`
	Rate            int           `json:"rate" default:"400" help:"Calls a second in paced, and for the quiet voucher in locked."`
	MaxPaymentRate  int           `json:"max_payment_rate" default:"20000" help:"In payments, the orders placed beforehand for each second. A run that pays them all is void."`
	Users           int           `json:"users" default:"100000" help:"Users in rush. There is a unit for one in 100."`
	Vouchers        int           `json:"vouchers" default:"1000" help:"Vouchers in many-vouchers."`
	StoredOrders    int           `json:"stored_orders" default:"10000000" help:"Earlier orders in stored, in whole thousands."`
	FinishedSales   int           `json:"finished_sales" default:"10000" help:"Earlier sales in idle, and shops in shops and shop-page."`
	Streams         int           `json:"streams" default:"10000" help:"Streams in http-streams, and pages in waiting-pages."`
	LockTime        time.Duration `json:"lock_time_ns" default:"5s" help:"How long the row is held in locked."`
	Soak            time.Duration `json:"soak_ns" default:"10m" help:"The length of the one run of memory. 0 leaves it out."`
}

// Validate checks the flags' limits.
func (c *Command) Validate() error {
	s := c.Sizes
	switch {
	case c.From != "" && len(c.Names) > 0:
		return fmt.Errorf("--from runs nothing, so it takes no workload such as %q", c.Names[0])
	case c.From != "" && c.Baseline != "":
		return errors.New("--from runs nothing, so it takes no --baseline")
	case s.StoredOrders%ordersPerStoredSale != 0:
		return fmt.Errorf("--stored-orders must be a multiple of %d", ordersPerStoredSale)
	}
	return cmp.Or(
		within("--runs", s.Runs, 1, 100),
		within("--duration", s.Duration, 100*time.Millisecond, 10*time.Minute),
		within("--callers", s.Callers, 1, 10_000),
		within("--order-replicas", s.OrderReplicas, 1, stack.MaxReplicas),
		within("--voucher-replicas", s.VoucherReplicas, 1, stack.MaxReplicas),
		within("--rate", s.Rate, 1, 1_000_000),
		within("--max-payment-rate", s.MaxPaymentRate, 1, 200_000),
		within("--users", s.Users, usersPerUnit, 10_000_000),
		within("--vouchers", s.Vouchers, 1, 100_000),
		within("--stored-orders", s.StoredOrders, ordersPerStoredSale, 100_000_000),
		within("--finished-sales", s.FinishedSales, fewSales+1, 1_000_000),
		within("--streams", s.Streams, 1, 12_000),
		within("--lock-time", s.LockTime, 100*time.Millisecond, time.Minute),
		within("--soak", s.Soak, 0, time.Hour),
	)
}

func within[N int | time.Duration](flag string, value, least, most N) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %v to %v", flag, least, most)
	}
	return nil
}

// Run prints the result. A missed target is a result; a void run is an error.
func (c *Command) Run(ctx context.Context, stdout io.Writer) error {
	chosen, err := choose(c.Sizes, c.Names)
	if err != nil {
		return err
	}
	if c.List {
		return c.list(stdout, chosen)
	}
	if _, err := os.Stat(filepath.Dir(c.Chart)); err != nil { // now, and not after many minutes of measuring
		return fmt.Errorf("--chart: %w", err)
	}

	var r report
	if c.From != "" {
		r, err = readReport(c.From)
	} else {
		r, err = c.measure(ctx, chosen)
	}
	if err != nil {
		return err
	}
	if err := c.print(stdout, r, r.String()); err != nil {
		return err
	}
	if c.Chart != "" {
		if err := os.WriteFile(c.Chart, []byte(drawChart(r)), 0o644); err != nil {
			return fmt.Errorf("--chart: %w", err)
		}
	}
	return r.void()
}

// measure goes on to the next workload after a void one.
func (c *Command) measure(ctx context.Context, chosen []workload) (r report, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	if c.Baseline != "" {
		if r.Baseline, err = buildVersion(ctx, c.Baseline); err != nil {
			return r, fmt.Errorf("--baseline: %w", err)
		}
	}
	output.Note("Starting a private MySQL and Redis")
	bed, err := openTestbed(ctx, self, c.Sizes, c.Pprof)
	if err != nil {
		return r, err
	}
	defer func() { bed.close(r.void() != nil && ctx.Err() == nil) }()

	r.Sizes = c.Sizes
	if r.Machine, err = describeMachine(ctx, bed); err != nil {
		return r, err
	}
	for _, w := range chosen {
		if c.OnlyOurs {
			w = w.withoutReferences()
		}
		if c.Baseline != "" && !w.isNew {
			w = w.withBaseline(c.Baseline)
		}
		r.Workloads = append(r.Workloads, w.run(ctx, bed))
		if ctx.Err() != nil {
			break
		}
	}
	return r, nil
}

func (c *Command) list(stdout io.Writer, chosen []workload) error {
	type entry struct {
		Name    string   `json:"name"`
		Title   string   `json:"title"`
		Targets []string `json:"targets"`
	}
	var entries []entry
	var table output.Table
	for _, w := range chosen {
		e := entry{w.name, w.title, []string{}}
		table.Row(w.name, w.title)
		for _, t := range w.targets {
			e.Targets = append(e.Targets, t.String())
			table.Row("", "  target: "+t.String())
		}
		entries = append(entries, e)
	}
	return c.print(stdout, entries, table.String())
}

func (c *Command) print(stdout io.Writer, forScripts any, forPeople string) error {
	if c.JSON {
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(forScripts)
	}
	_, err := io.WriteString(stdout, forPeople)
	return err
}
