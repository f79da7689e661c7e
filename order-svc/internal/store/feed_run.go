package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// maxRuns is the most that one statement reads.
const maxRuns = 1000

// run is a row of event_runs: events of one voucher and one type that came about together.
type run struct {
	runKind
	id           int64
	number       int64 // of its last event; 0 until it is published
	size         int64
	units        int64 // 0 for PLACED
	corrections  stats.Corrections
	lastSequence int64
	changeTime   time.Time // zero for PLACED
	publishTime  time.Time
	changes      []byte // set only for an insert
}

// runKind is what the events of a run have in common.
type runKind struct {
	voucherID int64
	eventType order.EventType
	from, to  order.Status
}

// after returns the number of the event before its first.
func (r run) after() int64 { return r.number - r.size }

func (r run) addTo(sale *stats.Sale) {
	sale.Move(r.from, r.to, stats.Tally{Orders: r.size, Units: r.units}, r.corrections)
}

const runColumns = "number, size, units, voucher_id, type, from_status, to_status, last_seq, change_time, publish_time, corrections"

// selectRuns reads through an index. The clauses begin with a condition.
func selectRuns(ctx context.Context, session mysqldb.Session, index, clauses string, args ...any) ([]run, error) {
	return mysqldb.Query(ctx, session, func(r *run) []any {
		return []any{&r.id, &r.number, &r.size, &r.units, &r.voucherID, &r.eventType, &r.from, &r.to, &r.lastSequence,
			(*optionalTime)(&r.changeTime), (*optionalTime)(&r.publishTime), (*corrections)(&r.corrections)}
	}, "SELECT id, "+runColumns+" FROM event_runs FORCE INDEX ("+index+") WHERE "+clauses, args...)
}

func runsAfter(ctx context.Context, session mysqldb.Session, number int64, limit int) ([]run, error) {
	return selectRuns(ctx, session, "by_number", "number > ? ORDER BY number LIMIT ?", number, limit)
}

func insertRuns(ctx context.Context, tx mysqldb.Session, runs []run) error {
	rows := xslices.Map(runs, func(r run) mysqldb.Row {
		return mysqldb.Row{
			r.number, r.size, r.units, r.voucherID, r.eventType, r.from, r.to, r.lastSequence,
			optionalTime(r.changeTime), optionalTime(r.publishTime), corrections(r.corrections), r.changes,
		}
	})
	_, err := mysqldb.InsertRows(ctx, tx, "event_runs ("+runColumns+", changes)", rows, "")
	return err
}

// corrections is NULL for the usual run, which has none.
type corrections stats.Corrections

func (c corrections) Value() (driver.Value, error) {
	if c == (corrections{}) {
		return nil, nil
	}
	return json.Marshal(c)
}

func (c *corrections) Scan(column any) error {
	*c = corrections{}
	if text, isSet := column.([]byte); isSet {
		return json.Unmarshal(text, c)
	}
	return nil
}
