package store

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/mysqldb"
)

var errNoClaims = errors.New("the table order_ids has lost its row")

// LastClaimed implements orderid.Claims.
func (s *Store) LastClaimed(ctx context.Context) (int64, error) {
	return mysqldb.QueryOne(ctx, s.pools.Sale, errNoClaims, mysqldb.Column[int64], "SELECT claimed_through FROM order_ids")
}

// Claim implements orderid.Claims. It is one statement, so that a stalled replica holds up no other.
func (s *Store) Claim(ctx context.Context, first, last int64) (bool, error) {
	moved, err := mysqldb.Exec(ctx, s.pools.Sale, "UPDATE order_ids SET claimed_through = ? WHERE claimed_through < ?", last, first)
	return moved > 0, err
}
