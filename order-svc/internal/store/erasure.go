package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/erasure"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// nextAttempt is when the job takes an erasure up. Each attempt looks into every voucher.
const nextAttempt = "NOW(6) + INTERVAL 5 SECOND"

func (s *Store) selectErasure(ctx context.Context, clauses string, args ...any) (erasure.Erasure, error) {
	return mysqldb.QueryOne(ctx, s.pools.Background, nil, func(e *erasure.Erasure) []any { return []any{&e.UserID, &e.Alias} },
		"SELECT user_id, alias FROM erasures WHERE "+clauses, args...)
}

// Erasure implements erasure.Store.
func (s *Store) Erasure(ctx context.Context, userID string) (erasure.Erasure, error) {
	return s.selectErasure(ctx, "user_id = ?", userID)
}

// BeginErasure implements erasure.Store.
func (s *Store) BeginErasure(ctx context.Context, e erasure.Erasure) (erasure.Erasure, error) {
	_, err := mysqldb.Exec(ctx, s.pools.Background,
		"INSERT INTO erasures (user_id, alias, due_time) VALUES (?, ?, "+nextAttempt+") ON DUPLICATE KEY UPDATE alias = alias",
		e.UserID, e.Alias)
	if err != nil {
		return e, err
	}
	return s.Erasure(ctx, e.UserID)
}

// NextErasure implements erasure.Store.
func (s *Store) NextErasure(ctx context.Context) (erasure.Erasure, error) {
	e, err := s.selectErasure(ctx, "due_time <= NOW(6) ORDER BY due_time LIMIT 1")
	if e.Alias != "" {
		_, err = mysqldb.Exec(ctx, s.pools.Background, "UPDATE erasures SET due_time = "+nextAttempt+" WHERE user_id = ?", e.UserID)
	}
	return e, err
}

// EndErasure implements erasure.Store.
func (s *Store) EndErasure(ctx context.Context, e erasure.Erasure) error {
	_, err := mysqldb.Exec(ctx, s.pools.Background, "DELETE FROM erasures WHERE user_id = ? AND alias = ?", e.UserID, e.Alias)
	return err
}

// Unfinished implements erasure.Store.
func (s *Store) Unfinished(ctx context.Context, userID string) (ids []int64, _ error) {
	sweeps, sweepErr := mysqldb.Query(ctx, s.pools.Background, sweepFields, selectSweeps+" FORCE INDEX (by_done) WHERE done = FALSE")
	orders, err := mysqldb.Query(ctx, s.pools.Background, func(o *order.Order) []any { return []any{&o.VoucherID, &o.OwesUnit} },
		"SELECT DISTINCT voucher_id, owes_unit FROM orders FORCE INDEX (by_buyer) WHERE user_id = ?", userID)
	bought := map[int64]bool{}
	for _, o := range orders {
		if bought[o.VoucherID] = true; o.OwesUnit {
			ids = append(ids, o.VoucherID)
		}
	}
	for _, sweep := range sweeps {
		if slices.Contains(sweep.UserIDs, userID) || len(sweep.UserIDs) == 0 && bought[sweep.VoucherID] {
			ids = append(ids, sweep.VoucherID)
		}
	}
	return ids, cmp.Or(sweepErr, err)
}

// Rename implements erasure.Store. The orders go first, so that no later event has what the earlier ones are rid of.
func (s *Store) Rename(ctx context.Context, voucherID int64, e erasure.Erasure) error {
	var orders []order.Order
	err := mysqldb.Transact(ctx, s.pools.Background, func(tx mysqldb.Session) (err error) {
		orders, err = selectOrders(ctx, tx, "FORCE INDEX (by_buyer) WHERE voucher_id = ? AND user_id IN (?, ?) FOR UPDATE",
			voucherID, e.UserID, e.Alias)
		if err != nil {
			return err
		}
		if err := renameOrders(ctx, tx, voucherID, orders, e); err != nil {
			return err
		}
		return renameRecalls(ctx, tx, voucherID, e)
	})
	for _, o := range orders {
		if err == nil && len(o.Refunds)+len(o.RefundRequests) > 0 {
			err = s.clearReasons(ctx, o)
		}
	}
	if err != nil || len(orders) == 0 {
		return err
	}
	return s.renameRetries(ctx, idsOf(orders), e.Alias)
}

func idsOf(orders []order.Order) []int64 {
	return xslices.Map(orders, func(o order.Order) int64 { return o.OrderID })
}

func renameOrders(ctx context.Context, tx mysqldb.Session, voucherID int64, orders []order.Order, e erasure.Erasure) error {
	if len(orders) == 0 {
		return nil
	}
	for _, table := range []string{"refund_requests", "refunds"} {
		_, err := mysqldb.Exec(ctx, tx, "UPDATE "+table+" FORCE INDEX (PRIMARY) SET reason = '' WHERE voucher_id = ? AND order_id IN (?)",
			voucherID, idsOf(orders))
		if err != nil {
			return err
		}
	}
	_, err := mysqldb.Exec(ctx, tx,
		"UPDATE orders FORCE INDEX (by_buyer) SET user_id = ?, metadata = '' WHERE voucher_id = ? AND user_id = ?", e.Alias,
		voucherID, e.UserID)
	return err
}

func renameRecalls(ctx context.Context, tx mysqldb.Session, voucherID int64, e erasure.Erasure) error {
	marked, err := mysqldb.Exec(ctx, tx, "UPDATE recall_marks SET user_id = ? WHERE voucher_id = ? AND user_id = ?", e.Alias,
		voucherID, e.UserID)
	if marked == 0 {
		return err
	}
	sweeps, err := mysqldb.Query(ctx, tx, sweepFields, selectSweeps+" WHERE voucher_id = ? FOR UPDATE", voucherID)
	for _, sweep := range sweeps {
		if i := slices.Index(sweep.UserIDs, e.UserID); i >= 0 && err == nil {
			users := userList(slices.Clone(sweep.UserIDs))
			users[i] = e.Alias
			slices.Sort(users)
			_, err = mysqldb.Exec(ctx, tx, "UPDATE recall_sweeps SET user_ids = ?, digest = ? WHERE voucher_id = ? AND digest = ?",
				users.json(), users.digest(), voucherID, userList(sweep.UserIDs).digest())
		}
	}
	return err
}

// clearReasons follows an order's events back.
func (s *Store) clearReasons(ctx context.Context, o order.Order) error {
	for at, version := o.EventTime, o.Version; !at.IsZero(); version-- {
		var previous time.Time
		clearReason := func(c *storedEvent) {
			if c.Sequence == o.Sequence && c.Version == version {
				c.RefundReason, previous = "", c.Previous
			}
		}
		err := mysqldb.Transact(ctx, s.pools.Background, func(tx mysqldb.Session) error {
			return rewriteRuns(ctx, tx, "waiting_runs", o.VoucherID, at, clearReason)
		})
		if err != nil {
			return err
		}
		err = mysqldb.Transact(ctx, s.pools.Background, func(tx mysqldb.Session) error {
			if _, err := readFeedState(ctx, tx, mysqldb.ForShare); err != nil { // waits for a copy that began before that
				return err
			}
			return rewriteRuns(ctx, tx, "event_runs", o.VoucherID, at, clearReason)
		})
		if err != nil {
			return err
		}
		at = previous
	}
	return nil
}

func rewriteRuns(ctx context.Context, tx mysqldb.Session, table string, voucherID int64, at time.Time, rewrite func(*storedEvent)) error {
	const theirs = " WHERE voucher_id = ? AND change_time = ?"
	runs, err := mysqldb.Query(ctx, tx, func(r *run) []any { return []any{&r.id, &r.changes} },
		"SELECT id, changes FROM "+table+" FORCE INDEX (by_order)"+theirs+" FOR UPDATE", voucherID, at)
	if err != nil {
		return err
	}
	for _, r := range runs {
		changes, err := r.decodeChanges()
		if err != nil {
			return err
		}
		for i := range changes {
			rewrite(&changes[i])
		}
		if r.changes, err = json.Marshal(changes); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE "+table+" SET changes = ?"+theirs+" AND id = ?", r.changes, voucherID, at, r.id)
		if err != nil {
			return err
		}
	}
	return nil
}

// renameRetries changes the webhooks that wait to be sent again, so that none is lost.
func (s *Store) renameRetries(ctx context.Context, orderIDs []int64, alias string) error {
	_, err := mysqldb.Exec(ctx, s.pools.Background, `UPDATE webhook_retries SET body = JSON_REPLACE(CONVERT(body USING utf8mb4),
		'$.data.order.user_id', ?, '$.data.order.refund_reason', '', '$.data.order.metadata', JSON_OBJECT()) WHERE order_id IN (?)`,
		alias, orderIDs)
	return err
}
