// Package checker compares what callers were told with what the databases
// hold, promise by promise. It shares no code with the product.
//
// The moment of a commit is known only between bounds. A promise is reported
// broken if no moment within those bounds would keep it, so a report is never
// a matter of timing. Callers and MySQL must read the same clock.
//
// These are the checks. Those of stock and queues hold for each variant.
//
//   - 1. No oversell: Replayed by their timestamps, the units in live orders never exceed the total of that moment. No
//     unit returns before its order dies.
//   - 2. No lost stock: Stock plus the units of live and consumed orders is the total. Each ledger entry has its
//     order, and each unit that was given up is back.
//   - 3. The per-user limit: The same replay, for each user
//   - 4. An OK is durable: Each confirmed order, payment, cancellation, refund and adjustment is stored, and no later
//     call misses the order.
//   - 5. A retry is safe: One order for each request, and no refusal of a retry once that order has been seen
//   - 6. A refusal is true: Each unit taken belongs to a call that was not refused. Each reason held during its call
//     or in the 250 ms before. A user at the limit is not told "sold out".
//   - 7. Every change is told: Replaying what the reader got gives exactly the stored orders, with no version missed
//     or repeated. MySQL showed each change when its event was read. The endpoint accepted every event, and the
//     statistics match the orders.
//   - One outcome: No payment is both refused and used, and each refusal has one event. A redemption stands unless it
//     was undone. A request makes one refund.
//   - 8. Nobody jumps the queue: Each draw is recomputed from its seed. Offers follow that order and then the
//     tickets', and pass over nobody who had not left. No purchase took a unit that someone was waiting for.
//   - 9. Money adds up: Each buyer's money at the provider is what their orders say, to the cent. Each refund has one
//     event, and was sent once, for its amount. A statement of all time agrees.
//   - 10. A shop sees only its own: A shop's key is listed no other shop's order, and is given none of its figures.
//   - Recalls: Nothing is sold, paid or redeemed after the reply of CancelSale or RevokeOrders. A sweep that is done
//     has left no order, and none is taken back unasked. A lapse leaves no unit unused.
//   - Extensions: No order expires before a deadline that was confirmed for it, or for its voucher.
//
// AuditVoucher must give the same counts. To judge refusals, triggers journal each change of a voucher's row, and the
// checker looks every 20 ms to date the commits, so it can miss a refusal that is stale by about that much more. It
// cannot see into Redis or a replica: PURCHASE_IN_PROGRESS needs only an earlier call by that user, and OVERLOADED
// only to have taken no stock. Its own tests break each promise in a doctored history, and it catches the lab's
// textbook services losing a unit in a crash.
package checker

import (
	"fmt"
	"slices"
	"strings"
)

// Promise is something that must hold in every run.
type Promise string

// The ten promises, and the further things that a run must show.
const (
	NoOversell     Promise = "1, no oversell"
	NoLostStock    Promise = "2, no lost stock"
	LimitHolds     Promise = "3, the per-user limit holds"
	OKIsDurable    Promise = "4, an OK is durable"
	RetryIsSafe    Promise = "5, a retry is safe"
	TrueRefusal    Promise = "6, a refusal is true"
	ChangesAreTold Promise = "7, every change is told"
	NobodyJumps    Promise = "8, nobody jumps the queue"
	MoneyAddsUp    Promise = "9, money adds up"
	ShopsAreApart  Promise = "10, a shop sees only its own"
	OneOutcome     Promise = "a payment, a redemption and a refund each have one outcome"
	ExtensionHolds Promise = "an extension holds"
	RecallHolds    Promise = "a cancelled sale and a revoked user stay so"
	PlainErrors    Promise = "errors show no internals"
	AuditsConcur   Promise = "AuditVoucher agrees"
	StatsConcur    Promise = "GetSaleStats agrees"
	WebhooksArrive Promise = "every webhook arrives"
)

// Violation is one breach of a promise.
type Violation struct {
	Promise Promise
	Detail  string
	Calls   []*Call // those that show it, if any
}

func (v Violation) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "promise %s: %s", v.Promise, v.Detail)
	for _, call := range v.Calls {
		fmt.Fprintf(&text, "\n    %v", call)
	}
	return text.String()
}

// Check returns every violation. The state must have been read at rest, after the last call.
func Check(history []Call, state State) []Violation {
	e := gather(history, state)
	for _, v := range state.Vouchers {
		for _, stock := range v.stocks() {
			e.checkNoOversell(stock)
			e.checkNoLostStock(stock)
			e.checkQueue(stock)
		}
		e.checkOneQueueEach(v)
		e.checkLimits(v)
		e.checkOneOrderPerRequest(v)
		e.checkEntriesWereAskedFor(v)
		e.checkRecalls(v)
		e.checkLapse(v)
		e.checkAudit(v)
	}
	e.checkPayments(history, state.Told)
	e.checkTill(history)
	e.checkRefunds(state)
	if state.Books != nil {
		e.checkBooks(state)
	}
	if state.Told != nil {
		e.checkFeed(state.Told)
		for _, v := range state.Vouchers {
			e.checkStats(v, state.Told.Stats[v.ID])
			e.checkStatement(v, state.Statement)
		}
	}
	for i := range history {
		call := &history[i]
		if call.Op == Pry {
			e.checkPrying(call)
			continue
		}
		e.checkDurable(call)
		e.checkQueueReply(call)
		e.checkRetry(call)
		e.checkRefusal(call)
		e.checkExtension(call)
		e.checkMessage(call)
	}
	return e.violations
}

func (e *evidence) report(promise Promise, calls []*Call, format string, args ...any) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c *Call) bool { return c == nil })
	e.violations = append(e.violations, Violation{promise, fmt.Sprintf(format, args...), calls})
}
