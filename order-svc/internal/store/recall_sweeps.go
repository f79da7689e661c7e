package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/recall"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

const selectSweeps = "SELECT voucher_id, user_ids, cause, request_id, actor, already_sent, swept_through, last_seq, done FROM recall_sweeps"

func sweepFields(s *recall.Sweep) []any {
	return []any{&s.VoucherID, (*userList)(&s.UserIDs), &s.Why, &s.RequestID, &s.Actor, &s.AlreadySent, &s.Swept, &s.Last, &s.Done}
}

// UnfinishedSweeps implements recall.Store. It picks at random, so that a sweep that is stuck keeps no other waiting.
func (s *Store) UnfinishedSweeps(ctx context.Context, exceptVouchers []int64, limit int) ([]recall.Sweep, error) {
	others := mysqldb.If(len(exceptVouchers) > 0, "voucher_id NOT IN (?)", exceptVouchers)
	return mysqldb.Query(ctx, s.pools.Background, sweepFields,
		selectSweeps+" FORCE INDEX (by_done) WHERE done = FALSE"+others.SQL+" ORDER BY RAND() LIMIT ?",
		append(others.Args, limit)...)
}

// BeginSweep implements recall.Store.
// It commits the sweep with the mark, so that the job finishes what a crash cuts short.
// The mark's lock keeps payments and redemptions out while the figures are checked, and a refusal rolls the mark back.
func (s *Store) BeginSweep(
	ctx context.Context, wanted recall.Sweep, check func(*stats.Sale) error,
) (recall.Sweep, error) {
	sweep, err := findSweep(ctx, s.pools.Reads, wanted)
	if err != nil || sweep.VoucherID != 0 {
		return sweep, err
	}
	err = mysqldb.Transact(ctx, s.pools.Background, func(tx mysqldb.Session) (err error) {
		if err := markRecalled(ctx, tx, wanted.VoucherID, wanted.UserIDs, wanted.Recall); err != nil {
			return err
		}
		sweep, err = findSweep(ctx, tx, wanted)
		if err != nil || sweep.VoucherID != 0 { // a copy of this call had the lock first
			return err
		}
		if check != nil {
			figures, err := currentStats(ctx, tx, wanted.VoucherID, wanted.UserIDs)
			if err != nil {
				return err
			}
			if err := check(figures); err != nil {
				return err
			}
		}
		sweep = wanted
		users := userList(wanted.UserIDs)
		row := mysqldb.Row{wanted.VoucherID, users.digest(), users.json(), wanted.Why, wanted.RequestID, wanted.Actor, wanted.AlreadySent}
		_, err = mysqldb.InsertRows(ctx, tx, "recall_sweeps (voucher_id, digest, user_ids, cause, request_id, actor, already_sent)",
			[]mysqldb.Row{row}, "")
		return err
	})
	return sweep, err
}

// findSweep returns the sweep of the same voucher, users and cause, or the zero one.
func findSweep(ctx context.Context, session mysqldb.Session, like recall.Sweep) (recall.Sweep, error) {
	return mysqldb.QueryOne(ctx, session, nil, sweepFields,
		selectSweeps+" WHERE voucher_id = ? AND digest = ? AND cause = ?", like.VoucherID, userList(like.UserIDs).digest(), like.Why)
}

// SaveSweep implements recall.Store.
func (s *Store) SaveSweep(ctx context.Context, sweep recall.Sweep) error {
	_, err := mysqldb.Exec(ctx, s.pools.Background, `UPDATE recall_sweeps SET
			last_seq = IF(last_seq = ?, ?, last_seq),
			swept_through = LEAST(GREATEST(swept_through, ?), last_seq),
			done = swept_through = last_seq
		WHERE voucher_id = ? AND digest = ? AND cause = ?`,
		recall.StillSelling, sweep.Last, sweep.Swept, sweep.VoucherID, userList(sweep.UserIDs).digest(), sweep.Why)
	return err
}

// CurrentStats implements recall.Store.
func (s *Store) CurrentStats(ctx context.Context, voucherID int64, userIDs []string) (figures *stats.Sale, err error) {
	pool := s.pools.Scans
	if len(userIDs) == 0 {
		pool = s.pools.Background // it takes the feed's lock, which is no reader's to hold
	}
	err = mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) (err error) {
		figures, err = currentStats(ctx, tx, voucherID, userIDs)
		return err
	})
	return figures, err
}

func currentStats(ctx context.Context, tx mysqldb.Session, voucherID int64, userIDs []string) (*stats.Sale, error) {
	if len(userIDs) > 0 {
		return statsOfUsers(ctx, tx, voucherID, userIDs)
	}
	if _, err := readFeedState(ctx, tx, mysqldb.ForShare); err != nil {
		return nil, err
	}
	return predictStats(ctx, tx, voucherID)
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
