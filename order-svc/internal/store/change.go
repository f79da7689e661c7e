package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// change is a step for one order.
type change struct {
	orderID int64
	ref     string // of the payment that the step is about, if any
	caller  order.Actor
	step    order.Step
}

// outcome is an order before and after its change.
type outcome struct {
	before, after order.Order
	refusal       error
	// obstacle is the claim under which its payment could not be recorded, if there is one.
	obstacle referenceClaim
}

func (o *outcome) takeBack(obstacle referenceClaim) {
	o.after, o.refusal, o.obstacle = o.before, errUnrecorded, obstacle
}

// errLeftOut is the refusal of a change whose row a transaction did not get.
var errLeftOut = errors.New("the order is locked, or does not exist")

// txMode is what a transaction waits for, and what it reads beside its orders.
type txMode struct {
	waits bool // otherwise it leaves out the orders that it would have to wait for
	// A job's steps neither pay nor redeem, so they need not know of a recall.
	// But they may extend an order that is not yet due.
	forJob bool
}

var (
	shared = txMode{}
	alone  = txMode{waits: true}
	asJob  = txMode{forJob: true}
)

func (m txMode) ifLocked() string {
	if m.waits {
		return ""
	}
	return " SKIP LOCKED"
}

// Change implements order.Changer.
func (s *Store) Change(ctx context.Context, id int64, caller order.Actor, step order.Step) (order.Order, error) {
	return s.ChangePayment(ctx, id, "", caller, step)
}

// ChangePayment implements payment.Orders.
func (s *Store) ChangePayment(ctx context.Context, id int64, ref string, caller order.Actor, step order.Step) (order.Order, error) {
	const attempts = 5 // an order is taken back once, and a reference is decided once, but its turn can pass back and forth
	var o outcome
	for range attempts {
		o = s.change(ctx, change{id, ref, caller, step})
		if o.before.Reference != nil && s.pools.MayBeSharded() {
			if err := s.buryOutdated(ctx, ref); err != nil {
				return o.after, err
			}
		}
		if o.obstacle != (referenceClaim{}) {
			if err := s.takeTurn(ctx, o.obstacle, o.before.VoucherID); err != nil {
				return o.after, err
			}
		}
		if !errors.Is(o.refusal, order.ErrTakenBack) && !errors.Is(o.refusal, errUnrecorded) {
			break
		}
	}
	return o.after, o.refusal
}

// change lets concurrent callers share a transaction that waits for no row. Whoever it leaves out goes alone.
// A failure is its outcome's refusal.
func (s *Store) change(ctx context.Context, c change) outcome {
	together, err := s.changes.Do(ctx, c)
	if !errors.Is(together.refusal, errLeftOut) && !mysqldb.IsLockConflict(err) {
		together.refusal = cmp.Or(err, together.refusal)
		return together
	}
	own, err := s.apply(ctx, s.saleWaits, alone, []change{c})
	switch {
	case err != nil:
		return outcome{refusal: err}
	case errors.Is(own[0].refusal, errLeftOut):
		return outcome{refusal: order.NotFound(c.orderID)}
	}
	return own[0]
}

// ChangeMany implements order.Changer.
func (s *Store) ChangeMany(
	ctx context.Context, ids []int64, caller order.Actor, step order.Step,
) (changed []order.Order, err error) {
	outcomes, err := s.apply(ctx, s.pools.Background, asJob,
		xslices.Map(ids, func(id int64) change { return change{orderID: id, caller: caller, step: step} }))
	if err != nil {
		return nil, err
	}
	return xslices.Map(changedOnes(outcomes), func(o *outcome) order.Order { return o.after }), nil
}

// apply is the one way in which a stored order changes. It takes one step on each order; a second is left out.
func (s *Store) apply(
	ctx context.Context, pool *mysqldb.Pool, m txMode, changes []change,
) (outcomes []outcome, err error) {
	paying := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.ref == "" })
	turns, err := s.claimReferences(ctx, pool, paying)
	if err != nil {
		return nil, err
	}
	code, err := s.codes.reserve(ctx, pool, len(paying))
	if err != nil {
		return nil, err
	}
	err = mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) error {
		locked, now, err := lockOrders(ctx, tx, m, xslices.Map(changes, func(c change) int64 { return c.orderID }))
		if err != nil {
			return err
		}
		if err := noteRecalls(ctx, tx, m, locked, &now); err != nil {
			return err
		}
		if err := noteReferences(ctx, tx, changes, paying, locked); err != nil {
			return err
		}
		if err := noteExtensions(ctx, tx, m, locked, now); err != nil {
			return err
		}
		outcomes = make([]outcome, len(changes))
		for i, c := range changes {
			o, found := locked[c.orderID]
			delete(locked, c.orderID)
			if !found {
				outcomes[i].refusal = errLeftOut
				continue
			}
			// A refused step is stored too, since the order may have expired on the way.
			outcomes[i] = outcome{before: o, after: o}
			outcomes[i].refusal = outcomes[i].after.Take(c.step, now)
			outcomes[i].after.Extensions = nil
		}
		if err := recordPayments(ctx, tx, outcomes, turns); err != nil {
			return err
		}
		changed := changedOnes(outcomes)
		if err := recordSteps(ctx, tx, changed, code); err != nil {
			return err
		}
		if err := update(ctx, tx, changed); err != nil {
			return err
		}
		return recordEvents(ctx, tx, transitions(changes, outcomes))
	})
	return outcomes, err
}

// lockOrders locks in the order of ids, so that two transactions cannot wait for each other.
// NOW is fixed when a statement starts; SYSDATE is read after the wait for a lock.
func lockOrders(
	ctx context.Context, tx mysqldb.Session, m txMode, ids []int64,
) (byID map[int64]order.Order, now time.Time, err error) {
	rows, err := mysqldb.Query(ctx, tx, rowAndTime(&now),
		"SELECT "+rowColumns+", SYSDATE(6) FROM orders FORCE INDEX (by_id) WHERE id IN (?) ORDER BY id FOR UPDATE"+m.ifLocked(), ids)
	if err != nil {
		return nil, now, err
	}
	for i, r := range rows {
		if r.storeTime.Sub(r.CreateTime) > order.MinOutage {
			rows[i].Extensions = []order.Extension{{Begin: r.CreateTime, End: r.storeTime, Outage: true}}
		}
	}
	orders, err := complete(ctx, tx, rows)
	return indexByID(orders), now, err
}

// changedOnes goes by this: every change of an order has an event, but the clearing of a debt.
func changedOnes(outcomes []outcome) (changed []*outcome) {
	for i := range outcomes {
		if o := &outcomes[i]; o.after.Version != o.before.Version || o.after.OwesUnit != o.before.OwesUnit {
			changed = append(changed, o)
		}
	}
	return changed
}

func transitions(changes []change, outcomes []outcome) (made []order.Transition) {
	for i, o := range outcomes {
		caller := changes[i].caller
		if errors.Is(o.refusal, order.ErrTakenBack) && o.after.Recall != nil {
			caller = o.after.Recall.Actor
		}
		if o.after.Version != o.before.Version {
			made = append(made, order.Transition{Before: o.before, After: o.after, Caller: caller})
		}
	}
	return made
}

// update writes all the orders with one statement. Most columns are unchanged or the same for all, and need no CASE.
func update(ctx context.Context, tx mysqldb.Session, changed []*outcome) error {
	if len(changed) == 0 {
		return nil
	}
	ids, rows := make([]int64, len(changed)), make([]changeableRow, len(changed))
	var touched [len(changeableColumns)]bool
	for i, o := range changed {
		ids[i] = o.after.OrderID
		rows[i] = changeableValues(&o.after)
		for c, before := range changeableValues(&o.before) {
			touched[c] = touched[c] || before != rows[i][c]
		}
	}
	var assignments []string
	var args []any
	for c, column := range changeableColumns {
		switch {
		case !touched[c]:
		case !slices.ContainsFunc(rows, func(row changeableRow) bool { return row[c] != rows[0][c] }):
			assignments, args = append(assignments, column+" = ?"), append(args, rows[0][c])
		default:
			values := make(map[int64]driver.Value, len(rows))
			for i, id := range ids {
				values[id] = rows[i][c]
			}
			byID, pairs := mysqldb.Case("id", values)
			assignments, args = append(assignments, column+" = "+byID), append(args, pairs...)
		}
	}
	theirs := ofOrders("id", xslices.Map(changed, func(o *outcome) *order.Order { return &o.after }))
	_, err := mysqldb.Exec(ctx, tx,
		"UPDATE orders FORCE INDEX (by_id) SET "+strings.Join(assignments, ", ")+" WHERE TRUE"+theirs.SQL, append(args, theirs.Args...)...)
	return err
}
