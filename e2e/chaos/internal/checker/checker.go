// Package checker compares what callers were told with what the databases
// hold, promise by promise. It shares no code with the product.
//
// The moment of a commit is known only between bounds. A promise is reported
// broken if no moment within those bounds would keep it, so a report is never
// a matter of timing. Callers and MySQL must read the same clock.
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
