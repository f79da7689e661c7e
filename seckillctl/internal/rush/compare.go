package rush

import (
	"iter"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// findings compares what callers were told with what is stored, which an audit cannot see.
type findings struct {
	// StoredOrders are this rush's orders, acknowledged or not.
	StoredOrders int `json:"stored_orders"`

	// Each of the others counts calls whose answer broke a promise.
	LostOrders          int `json:"lost_orders"`
	RefusedButStored    int `json:"refused_but_stored"`
	FalseAlreadyOrdered int `json:"false_already_ordered"`
	FalseSoldOut        int `json:"false_sold_out"`

	Draw *drawFindings `json:"draw,omitempty"` // in place of those, if the rush was one
}

func (f findings) broken() int {
	if f.Draw != nil {
		return f.Draw.SecondTickets + f.Draw.WrongOffers
	}
	return f.LostOrders + f.RefusedButStored + f.FalseAlreadyOrdered + f.FalseSoldOut
}

// compare checks each answer against the voucher's stored orders. If calls were
// retried, a refusal may follow an attempt that did become an order.
func (c *crowd) compare(stored iter.Seq2[*orderv1.Order, error], retried bool) (findings, error) {
	var f findings
	confirmed := make([]bool, len(c.answers))
	hasOrder := make([]bool, len(c.answers)/c.clicks)
	for order, err := range stored {
		if err != nil {
			return findings{}, err
		}
		i, ours := c.callOf(order)
		if !ours {
			continue
		}
		f.StoredOrders++
		hasOrder[i/c.clicks] = true
		switch c.answers[i] {
		case answer(order.GetId()):
			confirmed[i] = true
		case refused, alreadyOrdered:
			if !retried {
				f.RefusedButStored++
			}
		}
	}
	for i, told := range c.answers {
		switch {
		case told > 0 && !confirmed[i]:
			f.LostOrders++
		case told == alreadyOrdered && !hasOrder[i/c.clicks]:
			f.FalseAlreadyOrdered++
		}
	}
	return f, nil
}

// checkSoldOut finds SOLD_OUT false if units remain although stock never rose.
func (f *findings) checkSoldOut(result *load.Result, audit *orderv1.Audit) {
	if audit.GetRemainingStock() > 0 && audit.GetRestoredUnits() == 0 && len(audit.GetAdjustments()) == 0 {
		f.FalseSoldOut = result.Outcomes[reason.SoldOut]
	}
}
