// Package erasure replaces a user's id with an alias in both databases. The alias commits first, and every later step
// can be repeated, so the job finishes what a crash or an obstacle has cut short.
package erasure

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	aliasPrefix = "erased-"
	// jobTimeout allows for a look into every voucher.
	jobTimeout = time.Minute
)

// IsAlias reports whether a user's id is one that an erasure gives.
func IsAlias(userID string) bool { return strings.HasPrefix(userID, aliasPrefix) }

// Erasure is one that has begun.
type Erasure struct{ UserID, Alias string }

// Store is the order database.
type Store interface {
	// Erasure returns the user's, or the zero one.
	Erasure(ctx context.Context, userID string) (Erasure, error)
	// BeginErasure returns the one that was first.
	BeginErasure(ctx context.Context, e Erasure) (Erasure, error)
	// NextErasure returns one that is due, or the zero one, and puts its next attempt off.
	NextErasure(ctx context.Context) (Erasure, error)
	EndErasure(ctx context.Context, e Erasure) error
	// Unfinished returns the vouchers in which the user owes units, or that have a recall under way which can concern them.
	Unfinished(ctx context.Context, userID string) ([]int64, error)
	// Rename changes all that one voucher's orders, events and recalls have of the user.
	Rename(ctx context.Context, voucherID int64, e Erasure) error
}

// Vouchers is voucher-svc.
type Vouchers interface {
	// RenameUser returns each voucher that has the user or the alias. Without an alias it changes nothing.
	RenameUser(ctx context.Context, userID, alias string, except []int64) ([]*voucherv1.UserTrace, error)
}

// Eraser erases users.
type Eraser struct {
	Store    Store
	Vouchers Vouchers
}

// Erase begins or goes on with a user's erasure. It returns what that still waits for, if anything.
func (r Eraser) Erase(ctx context.Context, userID string) (alias, obstacle string, err error) {
	e, err := r.Store.Erasure(ctx, userID)
	if err == nil && e.Alias == "" {
		e, err = r.begin(ctx, userID)
	}
	if err != nil || e.Alias == "" {
		return "", "", err
	}
	obstacle, err = r.advance(ctx, e)
	return e.Alias, obstacle, err
}

// begin returns the zero Erasure if nothing is stored of the user.
func (r Eraser) begin(ctx context.Context, userID string) (Erasure, error) {
	unfinished, err := r.Store.Unfinished(ctx, userID) // first, since a recall ends by leaving a trace
	if err != nil {
		return Erasure{}, err
	}
	traces, err := r.Vouchers.RenameUser(ctx, userID, "", nil)
	if err != nil || len(traces)+len(unfinished) == 0 {
		return Erasure{}, err
	}
	for _, t := range traces {
		if t.GetHasLimit() || t.GetHasBar() {
			refusal := reason.SaleStillOpen.Errorf("%s; erase them once that sale has ended", obstacleIn(t))
			refusal.Metadata = map[string]string{"voucher_id": fmt.Sprint(t.GetVoucherId())}
			return Erasure{}, refusal
		}
	}
	return r.Store.BeginErasure(ctx, Erasure{userID, aliasPrefix + strings.ToLower(rand.Text())})
}

func obstacleIn(t *voucherv1.UserTrace) string {
	switch id := t.GetVoucherId(); {
	case t.GetHasBar():
		return fmt.Sprintf("voucher %d can still sell, and a new id would lift this user's bar", id)
	case t.GetHasLimit():
		return fmt.Sprintf("voucher %d can still sell, and a new id would lift this user's limit", id)
	case t.GetWaits():
		return fmt.Sprintf("this user has a place in the queue of voucher %d", id)
	case t.GetInTransit():
		return fmt.Sprintf("an order of voucher %d is yet to be stored", id)
	}
	return ""
}

// advance renames the ledger before the orders, which are its copies.
func (r Eraser) advance(ctx context.Context, e Erasure) (obstacle string, err error) {
	unfinished, err := r.Store.Unfinished(ctx, e.UserID)
	if err != nil {
		return "", err
	}
	if len(unfinished) > 0 {
		obstacle = fmt.Sprintf("units of voucher %d are yet to be taken back", unfinished[0])
	}
	traces, err := r.Vouchers.RenameUser(ctx, e.UserID, e.Alias, unfinished)
	if err != nil {
		return "", err
	}
	for _, t := range traces {
		if found := obstacleIn(t); found != "" {
			obstacle = found
		} else if !slices.Contains(unfinished, t.GetVoucherId()) {
			if err := r.Store.Rename(ctx, t.GetVoucherId(), e); err != nil {
				return "", err
			}
		}
	}
	if obstacle != "" {
		return obstacle, nil
	}
	return "", r.Store.EndErasure(ctx, e)
}

// Job finishes the erasures that their callers have left.
func (r Eraser) Job() job.Job {
	return job.Whole(func(ctx context.Context) (more bool, err error) {
		e, err := r.Store.NextErasure(ctx)
		if err != nil || e.Alias == "" {
			return false, err
		}
		_, err = r.advance(ctx, e)
		return true, err
	}).Within(jobTimeout)
}
