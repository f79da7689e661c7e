package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
)

// A run waits on its voucher's shard, where it commits with its changes. It is copied into the feed, and deleted
// after that commit. So for a moment it is in both places, and never in neither.

// runKey names a waiting run for good. Its id alone would not: each shard has its own, and a resharding resets them.
type runKey struct{ voucherID, waitingID, changeMicros int64 }

func (r run) key() runKey { return runKey{r.voucherID, r.waitingID, r.changeTime.UnixMicro()} }

func insertWaiting(ctx context.Context, tx mysqldb.Session, runs []run) error {
	rows := xslices.Map(runs, func(r run) mysqldb.Row { return append(r.row(), r.changes, sparse(&r.movement)) })
	_, err := mysqldb.InsertRows(ctx, tx, "waiting_runs ("+runColumns+", changes, movement)", rows, "")
	return err
}

// selectWaiting reads through an index. The clauses begin with a condition.
func selectWaiting(ctx context.Context, session mysqldb.Session, index, clauses string, args ...any) ([]run, error) {
	return mysqldb.Query(ctx, session, func(r *run) []any { return append(r.fields(), &r.waitingID, &r.bytes, sparse(&r.movement)) },
		"SELECT "+runColumns+", id, LENGTH(changes), movement FROM waiting_runs FORCE INDEX ("+index+") WHERE "+clauses, args...)
}

// addWaitingChanges gives waiting runs their changes.
func addWaitingChanges(ctx context.Context, session mysqldb.Session, runs []run) error {
	if len(runs) == 0 {
		return nil
	}
	idsOf := map[int64][]int64{}
	for _, r := range runs {
		idsOf[r.voucherID] = append(idsOf[r.voucherID], r.waitingID)
	}
	theirs := mysqldb.Among("id", idsOf)
	found, err := mysqldb.Query(ctx, session, func(r *run) []any { return []any{&r.voucherID, &r.waitingID, &r.changeTime, &r.changes} },
		"SELECT voucher_id, id, change_time, changes FROM waiting_runs FORCE INDEX (PRIMARY) WHERE TRUE"+theirs.SQL, theirs.Args...)
	changesOf := make(map[runKey][]byte, len(found))
	for _, r := range found {
		changesOf[r.key()] = r.changes
	}
	for i, r := range runs {
		if runs[i].changes = changesOf[r.key()]; runs[i].changes == nil && err == nil {
			err = fmt.Errorf("the table waiting_runs has lost row %d of voucher %d", r.waitingID, r.voucherID)
		}
	}
	return err
}

// sortOutCarried parts waiting runs into those that the feed has already, and the rest. Publishing must be held up.
func sortOutCarried(ctx context.Context, tx mysqldb.Session, waiting []run) (carried, rest []run, err error) {
	if len(waiting) == 0 {
		return nil, nil, nil
	}
	published, err := selectRuns(ctx, tx, "by_waiting_id", "waiting_id IN (?)",
		xslices.Map(waiting, func(r run) int64 { return r.waitingID }))
	inFeed := make(map[runKey]bool, len(published))
	for _, r := range published {
		inFeed[r.key()] = true
	}
	for _, r := range waiting {
		if inFeed[r.key()] {
			carried = append(carried, r)
		} else {
			rest = append(rest, r)
		}
	}
	return carried, rest, err
}

// deleteWaiting is for runs whose publication has committed.
func deleteWaiting(ctx context.Context, pool *mysqldb.Pool, runs []run) error {
	const perStatement = 100 // MySQL tries a statement's keys one by one on each row
	runs = slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return r.waitingID == 0 })
	for some := range slices.Chunk(runs, perStatement) {
		theirs := mysqldb.AnyOf(some, "id = ? AND change_time = ?",
			func(r run) (int64, mysqldb.Row) { return r.voucherID, mysqldb.Row{r.waitingID, r.changeTime} })
		if _, err := mysqldb.Exec(ctx, pool, "DELETE FROM waiting_runs WHERE TRUE"+theirs.SQL, theirs.Args...); err != nil {
			return err
		}
	}
	return nil
}
