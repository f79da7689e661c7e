package store

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// codesPerClaim is how many codes a replica claims beyond those that it needs, so that few batches wait for a claim.
const codesPerClaim = 1000

// codeStock hands out redeem codes. One server refuses a code that is in use. Shards would not, so there it is claimed first.
type codeStock struct {
	mayBeSharded func() bool
	draw         func() string

	turn    *semaphore.Weighted
	claimed []string
}

func newCodeStock(mayBeSharded func() bool) *codeStock {
	return &codeStock{mayBeSharded: mayBeSharded, draw: order.NewRedeemCode, turn: semaphore.NewWeighted(1)}
}

// reserve returns a source of up to n codes. It may need a connection of the pool, so its caller must hold none.
func (s *codeStock) reserve(ctx context.Context, pool *mysqldb.Pool, n int) (code func(i int) string, err error) {
	if n == 0 || !s.mayBeSharded() {
		return func(int) string { return s.draw() }, nil
	}
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, reason.Outage("the database", err)
	}
	defer s.turn.Release(1)
	for len(s.claimed) < n {
		codes := make([]string, n+codesPerClaim)
		for i := range codes {
			codes[i] = s.draw()
		}
		switch free, err := claimCodes(ctx, pool, codes); {
		case err != nil:
			return nil, err
		case free:
			s.claimed = append(s.claimed, codes...)
		}
	}
	reserved := s.claimed[:n]
	s.claimed = s.claimed[n:]
	return func(i int) string { return reserved[i] }, nil
}

// claimCodes also asks the shards, whose codes from the days of one server have no claims.
func claimCodes(ctx context.Context, pool *mysqldb.Pool, codes []string) (allFree bool, err error) {
	rows := xslices.Map(codes, func(code string) mysqldb.Row { return mysqldb.Row{code} })
	claimed, err := mysqldb.InsertRows(ctx, pool, "code_claims (redeem_code)", rows, "redeem_code = redeem_code")
	if err != nil || claimed < int64(len(codes)) {
		return false, err
	}
	used, err := mysqldb.Query(ctx, pool, mysqldb.Column[int64],
		"SELECT order_id FROM codes FORCE INDEX (by_code) WHERE redeem_code IN (?)", codes)
	return len(used) == 0, err
}
