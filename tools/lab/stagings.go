package lab

import (
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/xtime"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/tools/textbook"
)

const shortLease = 2 * time.Second

type textbookStaging = staging[*textbookScene]

var stagedLock = textbook.LockKey(userID(0))

var unstaged = textbookStaging{play: func(s *textbookScene) { s.rush(0) }}

var staleReading = textbookStaging{
	"user-1 is held after reading the stock, until the others are done.",
	func(s *textbookScene) {
		slow := s.click().runTo(textbook.ReadStock)
		s.rush(1)
		slow.finish()
	},
}

var (
	countTogether  = together(textbook.Counted, "counting")
	commitTogether = together(textbook.Unlocked, "unlocking")
)

// together lets each of the user's clicks get as far as the step before any goes further.
func together(step textbook.Step, after string) textbookStaging {
	return textbookStaging{
		"each click of user-1 is held after " + after + ", until the others get there or are refused.",
		func(s *textbookScene) {
			var clicks []*click
			for range clicksPerUser {
				clicks = append(clicks, s.click().runTo(step))
			}
			for _, c := range clicks {
				c.finish()
			}
			s.rush(1)
		},
	}
}

var killBeforeExpire = textbookStaging{
	"user-1's replica is killed between SETNX and EXPIRE, and restarted. user-1 clicks again after the others.",
	func(s *textbookScene) {
		s.click().runTo(textbook.Locked).crash()
		s.rush(1)
		refused := client.Reason(s.click().finish().err) == reason.PurchaseInProgress
		ttl, err := s.redis.TTL(s.ctx, stagedLock).Result()
		s.check(err)
		if refused && ttl == -1 { // the key has no expiry
			s.row.LockedOut++
		}
	},
}

var killAfterDecrement = textbookStaging{
	"user-1's replica is killed between the decrement and the insert, and restarted.",
	func(s *textbookScene) {
		s.click().runTo(textbook.Decremented).crash()
		s.rush(1)
	},
}

var (
	slowWork   = expireAfter(textbook.Counted, "counting")
	slowUnlock = expireAfter(textbook.CheckedOwner, "checking the owner")
)

// expireAfter has a slow holder unlock while its successor is at work.
func expireAfter(step textbook.Step, after string) textbookStaging {
	return textbookStaging{
		"user-1 is held after " + after + ", the lease is ended early, and a second click takes the lock.",
		func(s *textbookScene) {
			slow := s.click().runTo(step)
			s.check(s.redis.PExpire(s.ctx, stagedLock, 0).Err())
			next := s.click().runTo(textbook.Counted)
			slow.finish()
			locks, err := s.redis.Exists(s.ctx, stagedLock).Result()
			s.check(err)
			if next.held && locks == 0 {
				s.row.WrongUnlocks++
			}
			next.finish()
			s.rush(1)
		},
	}
}

var outlastLease = textbookStaging{
	fmt.Sprintf("user-1 is held after counting for longer than the lease of %v, then clicks again.", shortLease),
	func(s *textbookScene) {
		slow := s.click().runTo(textbook.Counted)
		xtime.Sleep(s.ctx, shortLease*5/4)
		s.click().finish()
		slow.finish()
		s.rush(1)
	},
}

var failOver = textbookStaging{
	"replication is cut, user-1 locks and is held, that Redis is killed, its replica takes its place, and user-1 clicks again.",
	func(s *textbookScene) {
		server, err := s.bench.startRedis(s.ctx)
		if err != nil {
			s.abort(err)
			return
		}
		defer server.Kill()
		standby := redis.NewClient(&redis.Options{Addr: server.Addr()})
		defer standby.Close()
		host, port, err := net.SplitHostPort(s.redisServer.Addr())
		s.check(err)

		s.check(standby.Do(s.ctx, "REPLICAOF", host, port).Err())
		s.await("Redis to replicate", func() bool {
			return standby.InfoMap(s.ctx, "replication").Item("Replication", "master_link_status") == "up"
		})
		s.check(s.redis.ACLSetUser(s.ctx, "default", "-psync", "-sync").Err())
		s.check(s.redis.ClientKillByFilter(s.ctx, "TYPE", "replica").Err())

		first := s.click().runTo(textbook.Counted)
		s.redisServer.Kill()
		s.check(standby.Do(s.ctx, "REPLICAOF", "NO", "ONE").Err())
		s.check(standby.ConfigSet(s.ctx, "port", port).Err()) // as a floating address would move
		second := s.click().runTo(textbook.Counted)

		for _, c := range []*click{first, second} {
			if c.held {
				s.row.Holders++
			}
			c.finish()
		}
		s.rush(1)
	},
}

var loseRedis = textbookStaging{
	"after the sale Redis, which saves nothing here, is killed and restarted.",
	func(s *textbookScene) {
		s.rush(0)
		s.redisServer.Kill()
		s.check(s.redisServer.Restart(s.ctx))
	},
}
