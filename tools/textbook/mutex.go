package textbook

import (
	"context"
	"sync"

	"github.com/seckill/seckill/internal/mysqldb"
)

// localMutex is Java's synchronized on the user's id. Each replica has its own
// mutexes, so the same user can be inside once per replica.
func (s *orderService) localMutex(ctx context.Context, p *purchase) error {
	mutex := s.mutexOf(p.userID)
	if !mutex.TryLock() {
		return errBusy
	}
	defer mutex.Unlock()
	p.reached(ctx, Locked)
	return s.buy(ctx, p)
}

// unlockBeforeCommit is synchronized inside a @Transactional method. The next
// holder counts before the last one's order is visible.
func (s *orderService) unlockBeforeCommit(ctx context.Context, p *purchase) error {
	return mysqldb.Transact(ctx, s.db, func(tx mysqldb.Session) error {
		mutex := s.mutexOf(p.userID)
		if !mutex.TryLock() {
			return errBusy
		}
		p.reached(ctx, Locked)
		err := s.buyIn(ctx, tx, p)
		mutex.Unlock()
		p.reached(ctx, Unlocked)
		return err // and only now comes the commit
	})
}

// checkOutsideLock makes buyers take turns, each acting on a count from before its turn.
func (s *orderService) checkOutsideLock(ctx context.Context, p *purchase) error {
	if err := refuseRepeat(ctx, s.db, p); err != nil {
		return err
	}
	mutex := s.mutexOf(p.userID)
	mutex.Lock()
	defer mutex.Unlock()
	p.reached(ctx, Locked)
	return s.sell(ctx, s.db, p)
}

func (s *orderService) mutexOf(userID string) *sync.Mutex {
	mutex, _ := s.mutexes.LoadOrStore(userID, new(sync.Mutex))
	return mutex.(*sync.Mutex)
}
