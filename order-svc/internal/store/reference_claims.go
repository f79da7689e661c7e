package store

import (
	"context"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// On one server, the key by_ref gives a payment's reference one outcome. On shards that key holds on each alone.
// So there a step writes a reference's row only in its voucher's turn, which a claim gives out:
//
//   - The claim commits first. It names a voucher and a turn, and says nothing of the outcome.
//   - Before the claim moves to another voucher, the row on the old one's shard gets a later turn. If there is none,
//     a tombstone is made for that. A step that still has the old turn then fails on that row.
//   - A step reads every shard's row after its claim, and so finds whatever an earlier turn has written.

const (
	// tombstone is the state of a row that is no payment.
	tombstone order.PaymentState = 0
	// turnStep leaves a number between two turns, for the row that ends the first.
	turnStep = 2
)

type referenceClaim struct {
	ref       string
	voucherID int64
	turn      int32
}

// turns has the claims by reference. It is nil on one server, where every step has the turn 0.
type turns map[string]referenceClaim

func (t turns) of(p *order.RecordedPayment) (turn int32, held bool) {
	claim := t[p.Ref]
	return claim.turn, t == nil || claim.voucherID == p.VoucherID
}

// claimReferences gives each reference that has no claim to its change's voucher.
func (s *Store) claimReferences(ctx context.Context, pool *mysqldb.Pool, paying []change) (turns, error) {
	if len(paying) == 0 || !s.pools.MayBeSharded() {
		return nil, nil
	}
	keys, err := mysqldb.Query(ctx, pool, func(k *orderKey) []any { return []any{&k.voucherID, &k.id} },
		"SELECT voucher_id, id FROM orders FORCE INDEX (by_id) WHERE id IN (?)",
		xslices.Map(paying, func(c change) int64 { return c.orderID }))
	if err != nil {
		return nil, err
	}
	voucherOf := make(map[int64]int64, len(keys))
	for _, k := range keys {
		voucherOf[k.id] = k.voucherID
	}
	var rows []mysqldb.Row
	for _, c := range slices.SortedStableFunc(slices.Values(paying), byReference) { // so that replicas cannot deadlock
		if voucherID, exists := voucherOf[c.orderID]; exists {
			rows = append(rows, mysqldb.Row{c.ref, voucherID, turnStep})
		}
	}
	if _, err := mysqldb.InsertRows(ctx, pool, "reference_claims (payment_ref, voucher_id, turn)", rows, "turn = turn"); err != nil {
		return nil, err
	}
	return readTurns(ctx, pool, referencesOf(paying)...)
}

func byReference(a, b change) int { return strings.Compare(a.ref, b.ref) }

func readTurns(ctx context.Context, pool *mysqldb.Pool, refs ...string) (turns, error) {
	claims, err := mysqldb.Query(ctx, pool, func(c *referenceClaim) []any { return []any{&c.ref, &c.voucherID, &c.turn} },
		"SELECT payment_ref, voucher_id, turn FROM reference_claims WHERE payment_ref IN (?)", refs)
	byRef := make(turns, len(claims))
	for _, c := range claims {
		byRef[c.ref] = c
	}
	return byRef, err
}

// takeTurn ends the turn that a step has run into, and gives the next to a voucher, unless another call has been quicker.
func (s *Store) takeTurn(ctx context.Context, last referenceClaim, voucherID int64) error {
	_, err := mysqldb.Exec(ctx, s.saleWaits, `INSERT INTO payments
		(voucher_id, order_id, version, payment_ref, state, pay_type, currency, create_time, turn) VALUES (?, 0, 0, ?, ?, 0, '', NOW(6), ?)
		ON DUPLICATE KEY UPDATE turn = GREATEST(turn, VALUES(turn))`, last.voucherID, last.ref, tombstone, last.turn+1)
	if err != nil {
		return err
	}
	_, err = mysqldb.Exec(ctx, s.saleWaits, "UPDATE reference_claims SET voucher_id = ?, turn = ? WHERE payment_ref = ? AND turn = ?",
		voucherID, last.turn+turnStep, last.ref, last.turn)
	return err
}

// buryOutdated makes tombstones of a reference's unmatched rows on other shards, once the row that outdates them has
// committed. After a crash they stay listed until the next call about that reference.
func (s *Store) buryOutdated(ctx context.Context, ref string) error {
	current, err := s.Payment(ctx, ref)
	if err != nil || current.OrderID == 0 {
		return err
	}
	outdated := mysqldb.If(current.State == order.Unmatched, "turn < ?", current.Turn)
	_, err = mysqldb.Exec(ctx, s.saleWaits,
		"UPDATE payments FORCE INDEX (by_ref) SET state = ? WHERE payment_ref = ? AND state = ?"+outdated.SQL,
		append([]any{tombstone, ref, order.Unmatched}, outdated.Args...)...)
	return err
}
