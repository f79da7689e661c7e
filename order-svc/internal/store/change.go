package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// change is a step for one order.
type change struct {
	orderID int64
	caller  order.Actor
	step    order.Step
}

// outcome is an order before and after its change.
type outcome struct {
	before, after order.Order
	refusal       error
}

// errLeftOut is the refusal of a change whose row a transaction did not get.
var errLeftOut = errors.New("the order is locked, or does not exist")

// lockMode ends the SELECT that locks a transaction's orders.
type lockMode string

const (
	waitForRows lockMode = " FOR UPDATE"
	skipLocked  lockMode = " FOR UPDATE SKIP LOCKED"
)

// Change takes a step under the order's row lock, so that racing steps have one winner.
// Concurrent callers share a transaction that waits for no row. Whoever it leaves out goes alone.
func (s *Store) Change(ctx context.Context, id int64, caller order.Actor, step order.Step) (order.Order, error) {
	shared, err := s.changes.Do(ctx, change{id, caller, step})
	if !errors.Is(shared.refusal, errLeftOut) && !mysqldb.IsLockConflict(err) {
		return shared.after, cmp.Or(err, shared.refusal)
	}
	alone, err := s.apply(ctx, s.saleWaits, waitForRows, []change{{id, caller, step}})
	switch {
	case err != nil:
		return order.Order{}, err
	case errors.Is(alone[0].refusal, errLeftOut):
		return order.Order{}, order.NotFound(id)
	}
	return alone[0].after, alone[0].refusal
}

// Sweep takes one step on up to 1,000 orders for a job, and returns those that changed.
// It leaves a locked order for the job's next pass.
func (s *Store) Sweep(ctx context.Context, ids []int64, caller order.Actor, step order.Step) (changed []order.Order, err error) {
	outcomes, err := s.apply(ctx, s.pools.Background, skipLocked, wire.Each(ids, func(id int64) change { return change{id, caller, step} }))
	if err != nil {
		return nil, err
	}
	return wire.Each(changedOnes(outcomes), func(o outcome) order.Order { return o.after }), nil
}

// apply is the one way in which a stored order changes. It takes one step on each order; a second is left out.
func (s *Store) apply(ctx context.Context, pool *mysqldb.Pool, mode lockMode, changes []change) (outcomes []outcome, err error) {
	err = mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) error {
		locked, now, err := lockOrders(ctx, tx, mode, wire.Each(changes, func(c change) int64 { return c.orderID }))
		if err != nil {
			return err
		}
		if err := noteReprieves(ctx, tx, locked, now); err != nil {
			return err
		}
		outcomes = make([]outcome, len(changes))
		for i, c := range changes {
			o, found := locked[c.orderID]
			if delete(locked, c.orderID); !found {
				outcomes[i].refusal = errLeftOut
				continue
			}
			// A refused step is stored too, since the order may have expired on the way.
			outcomes[i] = outcome{before: o, after: o}
			outcomes[i].refusal = outcomes[i].after.Take(c.step, now)
		}
		if err := recordPayments(ctx, tx, outcomes); err != nil {
			return err
		}
		if err := update(ctx, tx, changedOnes(outcomes)); err != nil {
			return err
		}
		return s.record(ctx, tx, transitions(changes, outcomes))
	})
	return outcomes, err
}

// lockOrders locks in the order of ids, so that two transactions cannot wait for each other.
// NOW is fixed when a statement starts; SYSDATE is read after the wait for a lock.
func lockOrders(ctx context.Context, tx mysqldb.Session, mode lockMode, ids []int64) (byID map[int64]order.Order, now time.Time, err error) {
	locked, err := mysqldb.Query(ctx, tx, orderAndTime(&now), "SELECT "+orderColumns+", SYSDATE(6) FROM orders FORCE INDEX (by_id) WHERE id IN ("+
		mysqldb.Repeat("?", len(ids))+") ORDER BY id"+string(mode), mysqldb.Args(ids)...)
	return indexByID(locked), now, err
}

func changedOnes(outcomes []outcome) (changed []outcome) {
	for _, o := range outcomes {
		if lifeValues(o.before) != lifeValues(o.after) {
			changed = append(changed, o)
		}
	}
	return changed
}

func transitions(changes []change, outcomes []outcome) (made []order.Transition) {
	for i, o := range outcomes {
		if o.after.Version != o.before.Version {
			made = append(made, order.Transition{Before: o.before, After: o.after, Caller: changes[i].caller})
		}
	}
	return made
}

// update writes all the orders with one statement. Most columns are unchanged or the same for all, and need no CASE.
func update(ctx context.Context, tx mysqldb.Session, changed []outcome) error {
	if len(changed) == 0 {
		return nil
	}
	rows, touched := make([]lifeRow, len(changed)), [len(lifeColumns)]bool{}
	for i, o := range changed {
		rows[i] = lifeValues(o.after)
		for c, before := range lifeValues(o.before) {
			touched[c] = touched[c] || before != rows[i][c]
		}
	}
	var assignments []string
	var args []any
	for c, column := range lifeColumns {
		switch {
		case !touched[c]:
		case !slices.ContainsFunc(rows, func(row lifeRow) bool { return row[c] != rows[0][c] }):
			assignments, args = append(assignments, column+" = ?"), append(args, rows[0][c])
		default:
			assignments = append(assignments, column+" = CASE id"+strings.Repeat(" WHEN ? THEN ?", len(rows))+" END")
			for i, o := range changed {
				args = append(args, o.after.OrderID, rows[i][c])
			}
		}
	}
	for _, o := range changed {
		args = append(args, o.after.OrderID)
	}
	_, err := mysqldb.Exec(ctx, tx, "UPDATE orders FORCE INDEX (by_id) SET "+strings.Join(assignments, ", ")+
		" WHERE id IN ("+mysqldb.Repeat("?", len(rows))+")", args...)
	return err
}
