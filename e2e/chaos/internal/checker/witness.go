package checker

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"time"
)

// The product keeps no record of when stock came back or a sale was paused, so triggers keep one.
// They commit and roll back with the product's own transactions.
var journal = []string{
	`CREATE TABLE IF NOT EXISTS {home}.witness_versions (id BIGINT AUTO_INCREMENT PRIMARY KEY, voucher_id BIGINT NOT NULL,
		variant_id INT NOT NULL, remaining BIGINT NOT NULL, paused BOOLEAN NOT NULL, undrawn BOOLEAN NOT NULL,
		written DATETIME(6) NOT NULL, KEY (voucher_id, variant_id, id))`,
	`CREATE TABLE IF NOT EXISTS {home}.witness_restores (id BIGINT AUTO_INCREMENT PRIMARY KEY, order_id BIGINT NOT NULL, units INT NOT NULL,
		written DATETIME(6) NOT NULL)`,
	`CREATE TRIGGER witness_create AFTER INSERT ON vouchers FOR EACH ROW ` + noteVersion,
	`CREATE TRIGGER witness_update AFTER UPDATE ON vouchers FOR EACH ROW ` + noteVersion,
	`CREATE TRIGGER witness_add_variant AFTER INSERT ON variants FOR EACH ROW ` + noteVariant,
	`CREATE TRIGGER witness_update_variant AFTER UPDATE ON variants FOR EACH ROW ` + noteVariant,
	`CREATE TRIGGER witness_restore AFTER UPDATE ON ledger FOR EACH ROW
		IF NEW.returned_units > OLD.returned_units THEN
		INSERT INTO {home}.witness_restores VALUES (NULL, NEW.order_id, NEW.returned_units - OLD.returned_units, SYSDATE(6)); END IF`,
	// A queue's moves are all made under its voucher's row lock, so their ids are in the order in which they happened.
	`CREATE TABLE IF NOT EXISTS {home}.witness_moves (id BIGINT AUTO_INCREMENT PRIMARY KEY,
		voucher_id BIGINT NOT NULL, variant_id INT NOT NULL, ticket BIGINT NOT NULL, waits BOOLEAN NOT NULL,
		quantity INT NOT NULL, order_id BIGINT NOT NULL, units_left BIGINT NOT NULL, closed BOOLEAN NOT NULL)`,
	`CREATE TRIGGER witness_join AFTER INSERT ON tickets FOR EACH ROW ` + noteTicket,
	`CREATE TRIGGER witness_ticket AFTER UPDATE ON tickets FOR EACH ROW ` + noteTicket,
	`CREATE TRIGGER witness_take AFTER INSERT ON ledger FOR EACH ROW INSERT INTO {home}.witness_moves
		SELECT NULL, id, NEW.variant_id, 0, FALSE, NEW.quantity, NEW.order_id,
			COALESCE((SELECT v.remaining_stock FROM variants v WHERE v.voucher_id = NEW.voucher_id AND v.variant_id = NEW.variant_id),
				remaining_stock) -
			(SELECT SUM(quantity) FROM ledger WHERE voucher_id = NEW.voucher_id AND variant_id = NEW.variant_id AND seq > last_seq),
			paused OR cancelled OR admission = 3 AND draw_time IS NULL
				OR FROM_UNIXTIME(NEW.create_us * 0.000001) NOT BETWEEN begin_time AND end_time
		FROM vouchers WHERE id = NEW.voucher_id AND admission > 1`,
}

const (
	noteVersion = `INSERT INTO {home}.witness_versions VALUES
		(NULL, NEW.id, 0, GREATEST(NEW.remaining_stock - NEW.wanted_units, 0), NEW.paused,
			NEW.admission = 3 AND NEW.draw_time IS NULL, SYSDATE(6))`
	noteVariant = `INSERT INTO {home}.witness_versions VALUES
		(NULL, NEW.voucher_id, NEW.variant_id, GREATEST(NEW.remaining_stock - NEW.wanted_units, 0), FALSE, FALSE, SYSDATE(6))`
	noteTicket = `INSERT INTO {home}.witness_moves VALUES
		(NULL, NEW.voucher_id, NEW.variant_id, NEW.ticket, NEW.state = 1, NEW.quantity, 0, 0, FALSE)`
)

const (
	// glance is how often the witness looks, and so how closely it dates a commit.
	glance = 20 * time.Millisecond
	// watched is how many of the newest sales it looks at. No crowd comes to older ones, and a long run has thousands.
	watched = 32
)

var never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// Witness watches the two databases during a run, and reads them afterwards.
type Witness struct {
	vouchers, orders *sql.DB
	newest           int64 // of the vouchers that look has seen

	mu   sync.Mutex
	seen map[int64]time.Time // by version id
}

// KeepJournal sets the triggers on each shard of the voucher database, which must all be on the server of its home.
// It comes before the first voucher.
func KeepJournal(ctx context.Context, server *sql.DB, home string, shards []string) error {
	conn, err := server.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, shard := range shards {
		for _, statement := range append([]string{"USE " + shard}, journal...) {
			if _, err := conn.ExecContext(ctx, strings.ReplaceAll(statement, "{home}", home)); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
	}
	return nil
}

// Watch follows the journal until ctx ends. Both pools must parse times, in UTC.
func Watch(ctx context.Context, vouchers, orders *sql.DB) *Witness {
	w := &Witness{vouchers: vouchers, orders: orders, seen: map[int64]time.Time{}}
	go func() {
		for ; ctx.Err() == nil; time.Sleep(glance) {
			_ = w.look(ctx) // while MySQL is down, nothing commits
		}
	}()
	return w
}

func (w *Witness) look(ctx context.Context) error {
	var voucher, id int64
	query := fmt.Sprintf("SELECT voucher_id, MAX(id) FROM witness_versions WHERE voucher_id > %d GROUP BY voucher_id, variant_id",
		w.newest-watched)
	return each(ctx, w.vouchers, query, []any{&voucher, &id}, func() {
		w.newest = max(w.newest, voucher)
		w.mu.Lock()
		defer w.mu.Unlock()
		if _, known := w.seen[id]; !known {
			w.seen[id] = time.Now()
		}
	})
}

// dateVersions bounds each commit by the witness's first sight of it, and by the next holder of the row's lock.
func dateVersions(versions []Version) {
	bound := never
	for i := len(versions) - 1; i >= 0; i-- {
		if seen := versions[i].Seen; seen.IsZero() || seen.After(bound) {
			versions[i].Seen = bound
		}
		bound = versions[i].Written
	}
}

// QueuesAreOver reports whether every sale with a queue has ended. It waits for an offer that is being made.
func (w *Witness) QueuesAreOver(ctx context.Context) (over bool, err error) {
	err = w.vouchers.QueryRowContext(ctx,
		"SELECT COALESCE(SUM(end_time > NOW(6)), 0) = 0 FROM vouchers FORCE INDEX (PRIMARY) "+
			"WHERE admission > 1 FOR UPDATE").Scan(&over)
	return over, err
}

// LapsesAreOver reports whether every voucher that refunds its unused units has done so.
func (w *Witness) LapsesAreOver(ctx context.Context) (over bool, err error) {
	err = w.vouchers.QueryRowContext(ctx, `SELECT COUNT(*) = 0 FROM vouchers
		WHERE refund_on_lapse AND (redeem_end_time > NOW(6) OR last_seq > 0 AND lapse < 2)`).Scan(&over)
	if err == nil && over {
		err = w.orders.QueryRowContext(ctx, "SELECT COUNT(*) = 0 FROM recall_sweeps WHERE NOT done").Scan(&over)
	}
	return over, err
}

// InTransit reports whether any unit that was taken, given up or overdue before t has yet to arrive.
func (w *Witness) InTransit(ctx context.Context, t time.Time) (bool, error) {
	var unsettled, owed int
	err := w.vouchers.QueryRowContext(ctx, `SELECT COUNT(*) FROM settlements s STRAIGHT_JOIN ledger l
		ON l.voucher_id = s.voucher_id AND l.seq = s.settled_through + 1 WHERE l.create_us < ?`, t.UnixMicro()).Scan(&unsettled)
	if err != nil {
		return false, err
	}
	err = w.orders.QueryRowContext(ctx, `SELECT COUNT(*) FROM orders
		WHERE owes_unit = TRUE AND (event_time < ? OR deadline_us < ?) OR owes_unit = FALSE AND status = 1 AND deadline_us < ?`,
		t, t.UnixMicro(), t.UnixMicro()).Scan(&owed)
	return unsettled+owed > 0, err
}
