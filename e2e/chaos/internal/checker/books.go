package checker

// checkRefunds shows that no order gives back more than it has, and that each sum owed has one event.
func (e *evidence) checkRefunds(state State) {
	for id, o := range e.orders {
		if o.Refunded > o.Paid || o.RefundedUnits > o.Quantity.units() {
			e.report(MoneyAddsUp, nil, "order %d has refunded %d of %d, for %d of %d units",
				id, o.Refunded, o.Paid, o.RefundedUnits, o.Quantity)
		}
	}
	if state.Told == nil {
		return
	}
	told := map[string]int64{}
	for _, event := range state.Told.Feed {
		told[event.RefundID] += event.RefundAmount
	}
	delete(told, "")
	for _, v := range state.Vouchers {
		for _, r := range v.Refunds {
			if told[r.ID] != r.Amount {
				e.report(MoneyAddsUp, nil, "refund %s is of %d, and the feed has told of %d", r.ID, r.Amount, told[r.ID])
			}
			delete(told, r.ID)
		}
	}
	for id := range told {
		e.report(MoneyAddsUp, nil, "the feed has told of refund %s, which is not stored", id)
	}
}

// checkBooks compares each buyer's money at the provider with what their orders say. The shop must have caught up.
func (e *evidence) checkBooks(state State) {
	for _, complaint := range state.Books.Complaints {
		e.report(MoneyAddsUp, nil, "the provider complains: %s", complaint)
	}
	unexplained := map[string]int64{}
	for _, charge := range state.Books.Charges {
		unexplained[charge.User] += charge.Amount - charge.Returned
	}
	for _, o := range e.orders {
		unexplained[o.User] -= o.Paid - o.Refunded
	}
	for user, sum := range unexplained {
		if sum != 0 {
			e.report(MoneyAddsUp, nil, "the provider holds %+d more of user %q than their orders say", sum, user)
		}
	}
	for _, v := range state.Vouchers {
		for _, r := range v.Refunds {
			switch sent, found := state.Books.Transfers[r.ID]; {
			case r.Due:
				e.report(MoneyAddsUp, nil, "refund %s is still due", r.ID)
			case !found && state.Books.Charges[r.PaymentRef].ChargedBack:
			case sent.Ref != r.ProviderRef || sent.Charge != r.PaymentRef || sent.Amount != r.Amount:
				e.report(MoneyAddsUp, nil, "%+v is stored, and the provider has sent %+v", r, sent)
			}
		}
	}
}

func (e *evidence) checkStatement(v *Voucher, statement map[int64]Money) {
	if found := v.tally(); statement != nil && statement[v.ID] != (Money{found.Paid, found.Refunded}) {
		e.report(MoneyAddsUp, nil, "voucher %d was paid %d and has refunded %d, and its statement has %+v",
			v.ID, found.Paid, found.Refunded, statement[v.ID])
	}
}
