package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

const ticketColumns = "variant_id, ticket, user_id, quantity, state, order_id, join_time, rejoins"

func ticketFields(t *waitlist.Ticket) []any {
	return []any{&t.VariantID, &t.Number, &t.UserID, &t.Quantity, &t.State, &t.OrderID, &t.JoinTime, &t.Rejoins}
}

// latestTickets returns them by user.
func latestTickets(
	ctx context.Context, session mysqldb.Session, id int64, userIDs []string,
) (map[string]waitlist.Ticket, error) {
	tickets, err := mysqldb.Query(ctx, session, ticketFields,
		"SELECT "+ticketColumns+
			" FROM tickets FORCE INDEX (by_user) WHERE voucher_id = ? AND latest = TRUE AND user_id IN (?)", id,
		userIDs)
	byUser := make(map[string]waitlist.Ticket, len(userIDs))
	for _, t := range tickets {
		byUser[t.UserID] = t
	}
	return byUser, err
}

// ticketsAfter returns those at the next places of a queue, in its order.
func ticketsAfter(
	ctx context.Context, session mysqldb.Session, v voucher.Voucher, id variant.ID, r waitlist.Ranking, after, places int64,
) ([]waitlist.Ticket, error) {
	var numbers []int64
	for place := after + 1; place <= min(after+places, v.Of(id).LastTicket); place++ {
		numbers = append(numbers, r.TicketAt(place))
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	tickets, err := mysqldb.Query(ctx, session, ticketFields,
		"SELECT "+ticketColumns+" FROM tickets FORCE INDEX (PRIMARY) WHERE voucher_id = ? AND ticket IN (?) AND variant_id = ?",
		v.ID, numbers, id)
	slices.SortFunc(tickets, func(a, b waitlist.Ticket) int {
		return int(r.PositionOf(a.Number) - r.PositionOf(b.Number))
	})
	return tickets, err
}

func saveTickets(ctx context.Context, tx mysqldb.Session, id int64, tickets []waitlist.Ticket) error {
	rows := xslices.Map(tickets, func(t waitlist.Ticket) mysqldb.Row {
		latest := sql.NullBool{Bool: true, Valid: !t.Superseded}
		return mysqldb.Row{id, latest, t.VariantID, t.Number, t.UserID, t.Quantity, t.State, t.OrderID, t.JoinTime, t.Rejoins}
	})
	_, err := mysqldb.InsertRows(ctx, tx, "tickets (voucher_id, latest, "+ticketColumns+")", rows,
		`latest = VALUES(latest), quantity = VALUES(quantity), state = VALUES(state), order_id = VALUES(order_id),
		rejoins = VALUES(rejoins)`)
	return err
}

// holdings reads the ledger of a sale that is locked, or in the snapshot that it was read from.
func holdings(
	ctx context.Context, tx mysqldb.Session, sale voucher.Sale, userIDs []string,
) (map[string]waitlist.Holding, error) {
	if sale.LastSequence == 0 || len(userIDs) == 0 {
		return nil, nil
	}
	type row struct {
		userID string
		waitlist.Holding
	}
	rows, err := mysqldb.Query(ctx, tx,
		func(r *row) []any { return []any{&r.userID, &r.Units, &r.NewestOrder, &r.GivenUp, &r.LastNumber} },
		`SELECT user_id, SUM(quantity - returned_units), `+mysqldb.LastBy("purchase_number", "order_id", "returned_units < quantity")+`,
			SUM(returned_units = quantity), MAX(purchase_number)
		FROM ledger FORCE INDEX (by_purchase) WHERE voucher_id = ? AND user_id IN (?) GROUP BY user_id`, sale.ID,
		userIDs)
	byUser := make(map[string]waitlist.Holding, len(rows))
	for _, r := range rows {
		byUser[r.userID] = r.Holding
	}
	return byUser, err
}
