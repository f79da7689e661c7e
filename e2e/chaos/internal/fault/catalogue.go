package fault

import (
	"context"
	"database/sql"
	"errors"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/internal/xtime"
)

// lockTimeout is the services' innodb_lock_wait_timeout.
const lockTimeout = 2 * time.Second

func (p planner) processFaults() []*Fault {
	return []*Fault{
		p.end("SIGKILL", (*rig.Replica).Kill, pick(p, p.Orders)),
		p.end("SIGKILL", (*rig.Replica).Kill, pick(p, p.Vouchers)),
		p.end("SIGKILL", (*rig.Replica).Kill, p.Replicas()...),
		p.end("SIGTERM", (*rig.Replica).Stop, pick(p, p.Replicas())),
		p.stall(pick(p, p.Orders)),
		p.stall(pick(p, p.Vouchers)),
		p.stall(p.Replicas()...),
	}
}

func (p planner) end(signal string, end func(*rig.Replica), replicas ...*rig.Replica) *Fault {
	return onReplicas(signal, p.briefly(), replicas, func(ctx context.Context, r *rig.Replica, hold func()) error {
		if err := r.Signal(0); err != nil {
			return errors.New(r.Name + " had ended by itself")
		}
		end(r)
		hold()
		return r.Restart(ctx)
	})
}

func (p planner) stall(replicas ...*rig.Replica) *Fault {
	return onReplicas("SIGSTOP", rig.LockLease+p.briefly(), replicas, func(_ context.Context, r *rig.Replica,
		hold func()) error {
		err := r.Signal(syscall.SIGSTOP)
		hold()
		return errors.Join(err, r.Signal(syscall.SIGCONT))
	})
}

func onReplicas(
	signal string, length time.Duration, replicas []*rig.Replica,
	inject func(context.Context, *rig.Replica, func()) error,
) *Fault {
	f := &Fault{Name: signal, Length: length, inject: func(ctx context.Context, hold func()) error {
		var together errgroup.Group
		for _, r := range replicas {
			together.Go(func() error { return inject(ctx, r, hold) })
		}
		return together.Wait()
	}}
	for _, r := range replicas {
		f.Name, f.parts = f.Name+" "+r.Name, append(f.parts, r.Name)
	}
	return f
}

func (p planner) mysqlFaults() []*Fault {
	server := []string{"MySQL"}
	return []*Fault{
		{Name: "SIGKILL MySQL", parts: server, inject: p.crashMySQL},
		{Name: "MySQL read-only", Length: p.briefly(), parts: server, inject: p.readOnly},
		{Name: "deadlock", Length: p.briefly() / 2, parts: server, inject: p.deadlock},
		{Name: "lock timeout", Length: lockTimeout + p.briefly()/2, parts: server, inject: p.lockRow},
		p.damage("lost COMMIT replies", rig.LoseCommitReplies, pick(p, p.OrderToMySQL)),
		p.damage("lost COMMIT replies", rig.LoseCommitReplies, pick(p, p.VoucherToMySQL)),
		p.damage("order database down", rig.Cut, p.OrderToMySQL...),
		p.damage("voucher database down", rig.Cut, p.VoucherToMySQL...),
	}
}

func (p planner) crashMySQL(ctx context.Context, _ func()) error {
	p.server.Kill()
	err := p.server.Restart(ctx)
	// A proxy notices later that its server is back, and the next fault may need it.
	for err == nil && !p.answers(ctx) {
		xtime.Sleep(ctx, 50*time.Millisecond)
		err = ctx.Err()
	}
	return err
}

// answers asks for a table of each keyspace.
func (p planner) answers(ctx context.Context) bool {
	has := func(db *rig.Database, table string) bool {
		return db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+table).Scan(new(int64)) == nil
	}
	return has(p.VoucherDB, "vouchers") && has(p.VoucherDB, "creation_claims") && has(p.OrderDB, "terms") && has(p.OrderDB, "feed")
}

func (p planner) readOnly(ctx context.Context, hold func()) error {
	_, on := p.VoucherDB.Admin.ExecContext(ctx, "SET GLOBAL read_only = ON")
	hold()
	_, off := p.VoucherDB.Admin.ExecContext(ctx, "SET GLOBAL read_only = OFF")
	return errors.Join(on, off)
}

func (p planner) deadlock(ctx context.Context, hold func()) error {
	id, err := p.liveliestSale(ctx)
	if err == nil {
		err = p.Deadlock(ctx, id, hold)
	}
	if errors.Is(err, &mysql.MySQLError{Number: 1213}) { // InnoDB may choose either side
		return nil
	}
	return err
}

func (p planner) lockRow(ctx context.Context, hold func()) error {
	id, err := p.liveliestSale(ctx)
	if err != nil {
		return err
	}
	tx, err := p.LockVoucher(ctx, id)
	if err != nil {
		return err
	}
	hold()
	return tx.Rollback()
}

// liveliestSale prefers a recent voucher that has stock, whose buyers need its row.
func (p planner) liveliestSale(ctx context.Context) (id int64, err error) {
	err = p.VoucherDB.QueryRowContext(ctx,
		"SELECT id FROM vouchers ORDER BY remaining_stock > 0 AND begin_time > NOW() - INTERVAL 8 SECOND DESC, "+
			"id DESC LIMIT 1").Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		err = errors.New("no sale has been created")
	}
	return id, err
}

func (p planner) redisFaults() []*Fault {
	group := []string{"Redis"}
	return []*Fault{
		{Name: "SIGKILL Redis, master and replica", Length: p.briefly() / 2, parts: group, inject: p.Sentinel.Crash},
		{
			Name: "FLUSHALL", parts: group,
			inject: func(ctx context.Context, _ func()) error { return p.Sentinel.Flush(ctx) },
		},
		{
			Name: "Redis failover", parts: group,
			inject: func(ctx context.Context, _ func()) error { return p.Sentinel.FailOver(ctx) },
		},
	}
}

var damages = []struct {
	name   string
	damage rig.Damage
}{
	{"latency", rig.Latency(150 * time.Millisecond)},
	{"resets", rig.Reset},
	{"black hole", rig.BlackHole},
	{"partition", rig.Partition},
}

// linkFaults damages one link of each sort. Over four turns, each sort gets each damage.
func (p planner) linkFaults(turn int) (faults []*Fault) {
	for i, links := range [][]*rig.Link{
		p.CallerToOrder, p.CallerToVoucher, p.OrderToVoucher, p.OrderToRedis, p.OrderToMySQL, p.VoucherToMySQL,
	} {
		d := damages[(turn+i)%len(damages)]
		f := p.damage(d.name, d.damage, pick(p, links))
		f.Length *= 3 // so that some outlast the services' own timeouts
		faults = append(faults, f)
	}
	return faults
}

func (p planner) damage(name string, damage rig.Damage, links ...*rig.Link) *Fault {
	f := &Fault{Name: name, Length: p.briefly(), inject: func(_ context.Context, hold func()) error {
		mend := damage.On(links...)
		hold()
		return mend()
	}}
	for _, link := range links {
		f.Name, f.parts = f.Name+", "+link.Name, append(f.parts, link.Name)
	}
	return f
}
