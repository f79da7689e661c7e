package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/statement"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// maxRuns is the most that one statement reads.
const maxRuns = 1000

// run is events of one voucher and one type that came about together. It is a row of waiting_runs, and then of event_runs.
type run struct {
	runKind
	id           int64 // in event_runs
	waitingID    int64
	number       int64 // of its last event; 0 until it is published
	size         int64
	units        int64 // 0 for PLACED
	corrections  stats.Corrections
	movement     statement.Movement // of a waiting run
	lastSequence int64
	changeTime   time.Time // zero for PLACED
	publishTime  time.Time
	changes      []byte // read only where they are needed
	bytes        int    // of the changes of a waiting run
}

// runKind is what the events of a run have in common.
type runKind struct {
	voucherID int64
	variantID variant.ID // 0 for PLACED
	eventType order.EventType
	from, to  order.Status
}

// after returns the number of the event before its first.
func (r run) after() int64 { return r.number - r.size }

func (r run) addTo(sale *stats.Sale) {
	sale.Move(r.variantID, r.from, r.to, stats.Tally{Orders: r.size, Units: r.units}, r.corrections)
}

// runColumns are in both tables.
const runColumns = "size, units, voucher_id, variant_id, type, from_status, to_status, last_seq, change_time, corrections"

func (r *run) fields() []any {
	return []any{
		&r.size, &r.units, &r.voucherID, &r.variantID, &r.eventType, &r.from, &r.to, &r.lastSequence,
		(*optionalTime)(&r.changeTime), sparse(&r.corrections),
	}
}

func (r run) row() mysqldb.Row {
	return mysqldb.Row{
		r.size, r.units, r.voucherID, r.variantID, r.eventType, r.from, r.to, r.lastSequence,
		optionalTime(r.changeTime), sparse(&r.corrections),
	}
}

// selectRuns reads published runs through an index. The clauses begin with a condition.
func selectRuns(ctx context.Context, session mysqldb.Session, index, clauses string, args ...any) ([]run, error) {
	return mysqldb.Query(ctx, session,
		func(r *run) []any { return append(r.fields(), &r.id, &r.waitingID, &r.number, &r.publishTime) },
		"SELECT "+runColumns+", id, waiting_id, number, publish_time FROM event_runs FORCE INDEX ("+index+") WHERE "+clauses, args...)
}

func runsAfter(ctx context.Context, session mysqldb.Session, number int64, limit int) ([]run, error) {
	return selectRuns(ctx, session, "by_number", "number > ? ORDER BY number LIMIT ?", number, limit)
}

func insertPublished(ctx context.Context, tx mysqldb.Session, runs []run) error {
	rows := xslices.Map(runs, func(r run) mysqldb.Row { return append(r.row(), r.changes, r.waitingID, r.number, r.publishTime) })
	_, err := mysqldb.InsertRows(ctx, tx, "event_runs ("+runColumns+", changes, waiting_id, number, publish_time)", rows, "")
	return err
}

// sparseJSON is a column that is NULL for the zero value, which most runs have.
type sparseJSON[T comparable] struct{ value *T }

func sparse[T comparable](value *T) sparseJSON[T] { return sparseJSON[T]{value} }

func (s sparseJSON[T]) Value() (driver.Value, error) {
	var zero T
	if *s.value == zero {
		return nil, nil
	}
	return json.Marshal(s.value)
}

func (s sparseJSON[T]) Scan(column any) error {
	var zero T
	*s.value = zero
	if text, isSet := column.([]byte); isSet {
		return json.Unmarshal(text, s.value)
	}
	return nil
}
