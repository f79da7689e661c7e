package store

import (
	"context"
	"database/sql"

	"github.com/seckill/seckill/internal/mysqldb"
)

// A claim gives a request id to one voucher for good, and commits before that voucher's shard is asked.
// It says nothing of the outcome, so a repeat finishes what a crash has cut short.

// claimCreation returns the id of the voucher that requestID makes.
func (s *Store) claimCreation(ctx context.Context, requestID string) (int64, error) {
	id, err := mysqldb.Insert(ctx, s.saleWaits, "INSERT INTO creation_claims (request_id) VALUES (?)",
		sql.NullString{String: requestID, Valid: requestID != ""})
	if mysqldb.IsDuplicate(err) {
		return s.claimedByCreation(ctx, requestID)
	}
	return id, err
}

// claimedByCreation returns 0 if requestID is new.
func (s *Store) claimedByCreation(ctx context.Context, requestID string) (int64, error) {
	return mysqldb.QueryOne(ctx, s.saleWaits, nil, mysqldb.Column[int64],
		"SELECT voucher_id FROM creation_claims WHERE request_id = ?", requestID)
}

// claimAdjustment returns the voucher that requestID adjusts: this one, unless another was first.
func (s *Store) claimAdjustment(ctx context.Context, requestID string, voucherID int64) (int64, error) {
	_, err := mysqldb.Exec(ctx, s.saleWaits, "INSERT INTO adjustment_claims (request_id, voucher_id) VALUES (?, ?)", requestID, voucherID)
	if mysqldb.IsDuplicate(err) {
		return s.claimedByAdjustment(ctx, requestID)
	}
	return voucherID, err
}

// claimedByAdjustment returns 0 if requestID is new.
func (s *Store) claimedByAdjustment(ctx context.Context, requestID string) (int64, error) {
	return mysqldb.QueryOne(ctx, s.saleWaits, nil, mysqldb.Column[int64],
		"SELECT voucher_id FROM adjustment_claims WHERE request_id = ?", requestID)
}
