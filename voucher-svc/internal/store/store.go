// Package store keeps vouchers and their ledgers in MySQL.
//
// Every change to a voucher's stock or ledger is made under that voucher's row lock.
package store

import (
	"context"
	"embed"
	"io/fs"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/pkg/batch"
	"github.com/seckill/seckill/pkg/lock"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

//go:embed migrations
var files embed.FS

// Migrations create and upgrade the schema.
var Migrations, _ = fs.Sub(files, "migrations")

const sharedTimeout = 3 * time.Second

// Store is the voucher database.
type Store struct {
	pools mysqldb.Pools
	// These are the parts of two pools that may wait for a voucher's row.
	saleWaits, backgroundWaits *mysqldb.Pool

	rankings *waitlist.Rankings
	lists    together.Read[listing, Page]
	shared   *batch.Batcher[voucherBatch, []voucher.Result]
	// visitorsTurn lets all visitors together take one place in the line for pools.Scans, and so hold up no audit.
	visitorsTurn *semaphore.Weighted
	jobsTurns    *lock.Local // by voucher
}

// New returns a Store on pools.
func New(pools mysqldb.Pools) *Store {
	s := &Store{
		pools: pools, saleWaits: pools.Sale.Part(0.75), backgroundWaits: pools.Background.Part(0.75),
		rankings: waitlist.NewRankings(), visitorsTurn: semaphore.NewWeighted(1), jobsTurns: lock.NewLocal(),
	}
	s.lists = together.Identical("voucher_list", s.list)
	s.shared = batch.New(telemetry.Stage("shared_transaction", sharedTimeout), s.decrementShared)
	return s
}

// Each list of columns goes with the function below it, and is followed by a clock.
const (
	statementTime = "NOW(6)"
	// NOW is fixed when a statement starts; SYSDATE is read after the wait for the row's lock.
	lockTime = "SYSDATE(6)"
)

const saleColumns = `id, pay_value, currency, remaining_stock, begin_time, end_time,
	per_user_limit, payment_window_ns, paused, hidden, last_seq, terms_version, payment_not_needed, max_quantity, cancelled, has_bars,
	admission, wanted_units, draw_time, redeem_end_time, `

func saleFields(s *voucher.Sale) []any {
	return []any{&s.ID, &s.PayValue, &s.Currency, &s.RemainingStock, &s.BeginTime, &s.EndTime,
		&s.PerUserLimit, &s.PaymentWindow, &s.Paused, &s.Hidden, &s.LastSequence, &s.TermsVersion, &s.PaymentNotNeeded,
		&s.MaxQuantity, &s.Cancelled, &s.HasBars, &s.Admission, &s.WantedUnits,
		(*mysqldb.OptionalTime)(&s.DrawTime), (*mysqldb.OptionalTime)(&s.RedeemEndTime), &s.Now}
}

const voucherColumns = `shop_id, title, subtitle, rules, actual_value, external_ref, total_stock, redeem_begin_time,
	offer_window_ns, waitlist_limit, draw_source, draw_seed, draw_value, waiting, last_ticket, entrants, served_place, ` + saleColumns

func voucherFields(v *voucher.Voucher) []any {
	return append([]any{&v.ShopID, &v.Title, &v.Subtitle, &v.Rules, &v.ActualValue, &v.ExternalRef, &v.TotalStock,
		(*mysqldb.OptionalTime)(&v.RedeemBeginTime),
		&v.OfferWindow, &v.WaitlistLimit, &v.DrawSource, &v.Seed, &v.PublicValue, &v.Waiting, &v.LastTicket,
		&v.Entrants, &v.ServedPosition}, saleFields(&v.Sale)...)
}

// settings assigns the columns that creating or updating a voucher decides.
const settings = `shop_id = ?, title = ?, subtitle = ?, rules = ?, pay_value = ?, actual_value = ?, currency = ?, external_ref = ?,
	begin_time = ?, end_time = ?, per_user_limit = ?, max_quantity = ?, payment_window_ns = ?, paused = ?, hidden = ?,
	terms_version = ?, payment_not_needed = ?, redeem_begin_time = ?, redeem_end_time = ?,
	admission = ?, offer_window_ns = ?, waitlist_limit = ?, draw_source = ?, draw_seed = ?, draw_value = ?, draw_time = ?`

func settingValues(v voucher.Voucher) []any {
	return []any{v.ShopID, v.Title, v.Subtitle, v.Rules, v.PayValue, v.ActualValue, v.Currency, v.ExternalRef,
		v.BeginTime, v.EndTime, v.PerUserLimit, v.MaxQuantity, v.PaymentWindow, v.Paused, v.Hidden,
		v.TermsVersion, v.PaymentNotNeeded, mysqldb.OptionalTime(v.RedeemBeginTime),
		mysqldb.OptionalTime(v.RedeemEndTime),
		v.Admission, v.OfferWindow, v.WaitlistLimit, v.DrawSource, v.Seed, v.PublicValue,
		mysqldb.OptionalTime(v.DrawTime)}
}

// Now reads the clock that opens sales and sets deadlines, for a job.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	return clock(ctx, s.pools.Background)
}

func clock(ctx context.Context, session mysqldb.Session) (time.Time, error) {
	return mysqldb.QueryOne(ctx, session, nil, mysqldb.Column[time.Time], "SELECT "+statementTime)
}

func readVoucher(ctx context.Context, session mysqldb.Session, id int64) (voucher.Voucher, error) {
	return mysqldb.QueryOne(ctx, session, voucher.NotFound(id), voucherFields,
		"SELECT "+voucherColumns+statementTime+" FROM vouchers WHERE id = ?", id)
}

func lockVoucher(ctx context.Context, tx mysqldb.Session, id int64) (voucher.Voucher, error) {
	return mysqldb.QueryOne(ctx, tx, voucher.NotFound(id), voucherFields,
		"SELECT "+voucherColumns+lockTime+" FROM vouchers WHERE id = ? FOR UPDATE", id)
}

func lockSale(ctx context.Context, tx mysqldb.Session, id int64) (voucher.Sale, error) {
	return mysqldb.QueryOne(ctx, tx, voucher.NotFound(id), saleFields,
		"SELECT "+saleColumns+lockTime+" FROM vouchers WHERE id = ? FOR UPDATE", id)
}

// lockFreeSales locks those of the sales that nobody else has locked, and returns them by id.
func lockFreeSales(ctx context.Context, tx mysqldb.Session, ids []int64) (map[int64]voucher.Sale, error) {
	sales, err := mysqldb.Query(ctx, tx, saleFields, "SELECT "+saleColumns+lockTime+
		" FROM vouchers FORCE INDEX (PRIMARY) WHERE id IN (?) FOR UPDATE SKIP LOCKED", ids)
	byID := make(map[int64]voucher.Sale, len(sales))
	for _, sale := range sales {
		byID[sale.ID] = sale
	}
	return byID, err
}
