package rush

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/order"
)

const (
	longestEntry = time.Hour
	// offerTime is how long after entries close the last offer may come.
	offerTime = 10 * time.Minute
)

// drawFindings compares a draw's orders with what its public facts and the callers' tickets say.
type drawFindings struct {
	Entrants int64 `json:"entrants"`
	// Seconds runs from the close of entries until every offer had been made.
	Seconds float64 `json:"seconds"`

	// Each of these counts a broken promise.
	SecondTickets int `json:"second_tickets"`
	WrongOffers   int `json:"wrong_offers"`
}

// enter makes call i of a draw's rehearsal, and remembers its ticket.
func (c *crowd) enter(ctx context.Context, i int) error {
	return c.patiently(ctx, func(ctx context.Context) error {
		reply, err := c.orders.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{
			VoucherId: c.voucherID, UserId: c.userOf(i),
		})
		c.answers[i] = answer(reply.GetEntry().GetTicket())
		return err
	})
}

// checkDraw is check for a draw.
func (c *Command) checkDraw(ctx context.Context, crowd *crowd, report *report) error {
	output.Note("Waiting for the draw")
	held, err := c.awaitOffers(ctx, crowd)
	if err != nil {
		return err
	}
	found := &drawFindings{Entrants: held.GetEntrants(), Seconds: time.Since(held.GetCloseTime().AsTime()).Seconds()}
	if draw.Commitment(held.GetSeed()) != held.GetCommitment() {
		return errors.New("the draw's seed does not match its commitment")
	}
	settled, err := settledAudit(ctx, crowd.orders, crowd.voucherID)
	if err != nil {
		return err
	}
	offeredTo := map[int64]string{}
	for o, err := range order.All(ctx, crowd.orders, &orderv1.ListOrdersRequest{
		VoucherId: crowd.voucherID, AllUsers: true,
	}) {
		if err != nil {
			return err
		}
		offeredTo[o.GetOffer().GetTicket()] = o.GetUserId()
	}
	facts := draw.Facts{
		VoucherID: crowd.voucherID, Seed: held.GetSeed(), PublicValue: held.GetPublicValue(),
		Entrants: held.GetEntrants(),
	}
	found.compare(crowd, facts.Order(), offeredTo, settled.GetTotalStock())
	report.findings, report.audit = findings{StoredOrders: len(offeredTo), Draw: found}, settled
	return nil
}

func (f *drawFindings) compare(c *crowd, ranked []int32, offeredTo map[int64]string, stock int64) {
	for place, ticket := range ranked {
		if _, offered := offeredTo[int64(ticket)]; offered != (int64(place) < stock) {
			f.WrongOffers++
		}
	}
	for i, ticket := range c.answers {
		if first := c.answers[i-i%c.clicks]; ticket > 0 && first > 0 && ticket != first {
			f.SecondTickets++
		}
		if user, offered := offeredTo[int64(ticket)]; offered && user != c.userOf(i) {
			f.WrongOffers++
		}
	}
}

// awaitOffers returns the draw once it has been held, and no unit is left for anyone who waits.
func (c *Command) awaitOffers(ctx context.Context, crowd *crowd) (*voucherv1.Draw, error) {
	vouchers, err := c.ProvideVouchers()
	if err != nil {
		return nil, err
	}
	for giveUp := time.Now().Add(time.Duration(c.Draw) +
		offerTime); time.Now().Before(giveUp) && ctx.Err() == nil; time.Sleep(auditInterval) {
		drawn, drawErr := crowd.orders.GetDraw(ctx, &orderv1.GetDrawRequest{VoucherId: crowd.voucherID})
		sale, saleErr := vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: crowd.voucherID})
		switch err := cmp.Or(drawErr, saleErr); {
		case output.Undecided(err):
		case err != nil, drawn.GetDraw().GetHoldTime() != nil && sale.GetVoucher().GetReservedStock() == 0:
			return drawn.GetDraw(), err
		}
	}
	return nil, cmp.Or(context.Cause(ctx), errors.New("the draw has not made its offers"))
}
