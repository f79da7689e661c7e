package store

import (
	"context"
	"database/sql"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// A claim gives a request id to one voucher for good, and commits before that voucher's shard is asked.
// It says nothing of the outcome, so a repeat finishes what a crash has cut short.

// claimCreation returns the id of the voucher that r makes.
func (s *Store) claimCreation(ctx context.Context, r voucher.Request) (int64, error) {
	id, err := mysqldb.Insert(ctx, s.saleWaits, "INSERT INTO creation_claims (request_id, request_shop_id) VALUES (?, ?)",
		sql.NullString{String: r.ID, Valid: r.ID != ""}, r.ShopID)
	if mysqldb.IsDuplicate(err) {
		return s.claimedByCreation(ctx, r)
	}
	return id, err
}

// claimedByCreation returns 0 if r is new.
func (s *Store) claimedByCreation(ctx context.Context, r voucher.Request) (int64, error) {
	return mysqldb.QueryOne(ctx, s.saleWaits, nil, mysqldb.Column[int64],
		"SELECT voucher_id FROM creation_claims WHERE request_id = ? AND request_shop_id = ?", r.ID, r.ShopID)
}

// claimAdjustment returns the voucher that r adjusts: this one, unless another was first.
func (s *Store) claimAdjustment(ctx context.Context, r voucher.Request, voucherID int64) (int64, error) {
	_, err := mysqldb.Exec(ctx, s.saleWaits,
		"INSERT INTO adjustment_claims (request_id, request_shop_id, voucher_id) VALUES (?, ?, ?)", r.ID, r.ShopID, voucherID)
	if mysqldb.IsDuplicate(err) {
		return s.claimedByAdjustment(ctx, r)
	}
	return voucherID, err
}

// claimedByAdjustment returns 0 if r is new.
func (s *Store) claimedByAdjustment(ctx context.Context, r voucher.Request) (int64, error) {
	return mysqldb.QueryOne(ctx, s.saleWaits, nil, mysqldb.Column[int64],
		"SELECT voucher_id FROM adjustment_claims WHERE request_id = ? AND request_shop_id = ?", r.ID, r.ShopID)
}
