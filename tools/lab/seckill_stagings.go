package lab

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
)

// The real services have no breakpoints. These stagings stop a purchase between
// its decrement and its insert from outside, with a read lock on the orders table.
type seckillStaging = staging[*seckillScene]

var blockedInsert = seckillStaging{
	"user-1's insert is blocked until a click at each other replica has reached the ledger or been refused.",
	func(s *seckillScene) {
		unblock := s.blockInserts()
		var clicks sync.WaitGroup
		var answered atomic.Int64
		for click := range s.clicks {
			clicks.Go(func() {
				_ = s.place(s.ctx, 0, click, fmt.Sprint("staged-", click))
				answered.Add(1)
			})
		}
		// A replica's further clicks may be queued behind its blocked batch.
		s.await("the staged clicks", func() bool {
			return s.repeats()+int(answered.Load()) >= min(s.clicks, s.replicas)-1
		})
		unblock()
		clicks.Wait()
		s.rush(1)
	},
}

var crashInTransit = seckillStaging{
	"every order replica is killed between the first users' decrements and their inserts, and restarted. They do not retry.",
	func(s *seckillScene) {
		victims := min(20, s.users/2, s.stock/2)
		unblock := s.blockInserts()
		var clicks sync.WaitGroup
		for user := range victims {
			clicks.Go(func() { _ = s.place(s.ctx, user, 0, "staged") })
		}
		s.await("the ledger's rows", func() bool { return s.inTransit() == victims })
		s.eachOrderReplica(s.stack.Kill)
		clicks.Wait()
		s.dropOrderConnections()
		unblock()

		stranded, restart := s.inTransit(), time.Now()
		s.eachOrderReplica(func(name string) error { return s.stack.Revive(s.ctx, name) })
		s.awaitTransit()
		s.row.Repaired = stranded - s.inTransit()
		s.row.RepairSeconds = time.Since(restart).Round(time.Millisecond).Seconds()
		s.rush(victims)
	},
}

// blockInserts lets order-svc read its orders, but not write them.
func (s *seckillScene) blockInserts() (unblock func()) {
	conn, err := s.mysql.Conn(s.ctx)
	if err != nil {
		s.abort(err)
		return func() {}
	}
	_, err = conn.ExecContext(s.ctx, "LOCK TABLES "+ordersTable+" READ")
	s.check(err)
	return func() {
		_, err := conn.ExecContext(s.ctx, "UNLOCK TABLES")
		s.check(err)
		s.check(conn.Close())
	}
}

// dropOrderConnections ends the dead replicas' blocked inserts, which MySQL might otherwise still run.
func (s *seckillScene) dropOrderConnections() {
	s.await("MySQL to drop the dead replicas' connections", func() bool {
		ids, err := mysqldb.Query(s.ctx, mysqldb.NewPool(s.mysql), mysqldb.Column[int64],
			"SELECT id FROM information_schema.processlist WHERE db = ?", seckillOrders)
		s.check(err)
		for _, id := range ids {
			_, _ = s.mysql.ExecContext(s.ctx, fmt.Sprint("KILL ", id)) // it may have ended by itself
		}
		return len(ids) == 0
	})
}

func (s *seckillScene) eachOrderReplica(act func(name string) error) {
	var acting sync.WaitGroup
	for i := range s.replicas {
		acting.Go(func() { s.check(act(fmt.Sprint("order-svc-", i+1))) })
	}
	acting.Wait()
}
