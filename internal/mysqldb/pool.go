package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	attempts = 5
	// saleLull is how long after its last statement a sale still counts as running.
	saleLull = 200 * time.Millisecond
	// restFactor makes work that gives way take a quarter of its connections' time at most.
	restFactor = 3
	maxRest    = 250 * time.Millisecond
)

// Pool runs statements and transactions, each on a connection that it keeps until MySQL has answered.
type Pool struct {
	db       *sql.DB
	turns    *semaphore.Weighted // nil if db's own limit is the only one
	lastUsed *atomic.Int64       // in Unix nanoseconds, by this pool or a part of it
	yieldsTo *Pool
}

// NewPool returns a Pool of all of db's connections.
func NewPool(db *sql.DB) *Pool { return &Pool{db: db, lastUsed: new(atomic.Int64)} }

// Part returns a Pool that holds at most this fraction of p's connections, though at least one,
// and serves in order of arrival. Work that can wait for a row lock belongs in a part, so that batches pass it.
func (p *Pool) Part(fraction float64) *Pool {
	size := max(int64(fraction*float64(p.db.Stats().MaxOpenConnections)), 1)
	return &Pool{db: p.db, turns: semaphore.NewWeighted(size), lastUsed: p.lastUsed}
}

// YieldingPart is a Part that rests after each use while sale is busy. Separate
// connections do not keep long reads from taking the processors that a sale needs.
func (p *Pool) YieldingPart(fraction float64, sale *Pool) *Pool {
	part := p.Part(fraction)
	part.yieldsTo = sale
	return part
}

// DB returns the connections, for their statistics.
func (p *Pool) DB() *sql.DB { return p.db }

func (p *Pool) use(ctx context.Context, work func(*sql.Conn) error) (err error) {
	if p.turns != nil {
		if err := p.turns.Acquire(ctx, 1); err != nil {
			return failure(err)
		}
		defer p.endTurn(time.Now())
	}
	p.lastUsed.Store(time.Now().UnixNano())
	for range attempts {
		err = p.attempt(ctx, work)
		if !tookNoEffect(err) {
			break
		}
	}
	return err
}

func (p *Pool) attempt(ctx context.Context, work func(*sql.Conn) error) error {
	conn, err := p.db.Conn(ctx)
	if err != nil {
		return failure(err)
	}
	defer conn.Close()
	err = work(conn)
	if isReadOnly(err) {
		discard(conn) // after a failover, the next connection reaches the new primary
	}
	return err
}

func (p *Pool) endTurn(began time.Time) {
	if p.yieldsTo == nil || time.Since(time.Unix(0, p.yieldsTo.lastUsed.Load())) > saleLull {
		p.turns.Release(1)
		return
	}
	time.AfterFunc(min(restFactor*time.Since(began), maxRest), func() { p.turns.Release(1) })
}

func tookNoEffect(err error) bool {
	return is(err, deadlock) || isReadOnly(err) || errors.Is(err, driver.ErrBadConn)
}

func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
