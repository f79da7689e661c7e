package audit

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	// maxRunning lets a short audit pass a long one. More would only make each of them slower.
	maxRunning  = 2
	maxAdmitted = 256
)

var errTooMany = &reason.Error{
	Reason: reason.Overloaded, Message: "too many audits are waiting; try again shortly", RetryAfter: time.Second,
}

// Queued returns Audit for any number of callers. Those of one voucher share an audit, and vouchers wait their turn.
func (a Auditor) Queued() together.Read[int64, *Report] {
	admitted, running := semaphore.NewWeighted(maxAdmitted), semaphore.NewWeighted(maxRunning)
	return together.Identical("audit", func(ctx context.Context, voucherID int64) (*Report, error) {
		if !admitted.TryAcquire(1) {
			return nil, errTooMany
		}
		defer admitted.Release(1)
		if err := running.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer running.Release(1)
		return a.Audit(ctx, voucherID)
	})
}
