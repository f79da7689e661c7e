package recall

import (
	"context"
	"crypto/sha256"
	"encoding/json"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// stillSelling is the end of a sweep until voucher-svc has named it.
const stillSelling = -1

// sweep is a row of recall_sweeps.
type sweep struct {
	voucherID int64
	userIDs   userList // sorted; none means everyone
	requestID string
	actor     order.Actor
	Progress
}

func (s sweep) recall() order.Recall {
	if len(s.userIDs) == 0 {
		return order.Recall{Why: order.SaleCancelled, RequestID: s.requestID, Actor: s.actor}
	}
	return order.Recall{Why: order.Revoked, RequestID: s.requestID, Actor: s.actor}
}

const selectSweeps = "SELECT voucher_id, user_ids, request_id, actor, swept_seq, last_seq, done FROM recall_sweeps"

func sweepFields(s *sweep) []any {
	return []any{&s.voucherID, &s.userIDs, &s.requestID, &s.actor, &s.Swept, &s.Last, &s.Done}
}

// someUnfinished picks at random, so that a sweep that is stuck keeps no other waiting.
func someUnfinished(ctx context.Context, session mysqldb.Session, limit int) ([]sweep, error) {
	return mysqldb.Query(ctx, session, sweepFields, selectSweeps+" FORCE INDEX (by_done) WHERE done = FALSE ORDER BY RAND() LIMIT ?", limit)
}

// stored returns the sweep of the same voucher and users, or the zero one.
func (s sweep) stored(ctx context.Context, session mysqldb.Session) (sweep, error) {
	return mysqldb.QueryOne(ctx, session, nil, sweepFields, selectSweeps+" WHERE voucher_id = ? AND digest = ?", s.voucherID, s.userIDs.digest())
}

func (s sweep) insert(ctx context.Context, tx mysqldb.Session) error {
	_, err := mysqldb.Exec(ctx, tx, "INSERT INTO recall_sweeps (voucher_id, digest, user_ids, request_id, actor) VALUES (?, ?, ?, ?, ?)",
		s.voucherID, s.userIDs.digest(), s.userIDs.json(), s.requestID, s.actor)
	return err
}

// save keeps the first end that voucher-svc named, and never moves back.
func (s sweep) save(ctx context.Context, session mysqldb.Session) error {
	_, err := mysqldb.Exec(ctx, session, `UPDATE recall_sweeps
		SET last_seq = IF(last_seq = ?, ?, last_seq), swept_seq = LEAST(GREATEST(swept_seq, ?), last_seq), done = swept_seq = last_seq
		WHERE voucher_id = ? AND digest = ?`, stillSelling, s.Last, s.Swept, s.voucherID, s.userIDs.digest())
	return err
}

type userList []string

func (l userList) json() []byte {
	array, _ := json.Marshal(l) // strings cannot fail
	return array
}

func (l userList) digest() []byte {
	sum := sha256.Sum256(l.json())
	return sum[:]
}

func (l *userList) Scan(column any) error {
	*l = nil
	array, _ := column.([]byte)
	return json.Unmarshal(array, (*[]string)(l))
}
