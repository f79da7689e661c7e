package checker

import (
	"fmt"
	"time"
)

// Op is what a call asked for.
type Op string

// The operations.
const (
	Place         Op = "PlaceOrder"
	Get           Op = "GetOrder"
	Pay           Op = "PayOrder"
	Cancel        Op = "CancelOrder"
	RequestRefund Op = "RequestRefund"
	ApproveRefund Op = "ResolveRefund"
	Extend        Op = "ExtendOrder" // of the whole voucher, if it names no order
	Redeem        Op = "RedeemOrder"
	UndoRedeem    Op = "UndoRedeem"
	Refund        Op = "RefundOrder"
	CancelSale    Op = "CancelSale"
	Revoke        Op = "RevokeOrders"
	Join          Op = "JoinWaitlist"
	Leave         Op = "LeaveWaitlist"
	GetEntry      Op = "GetWaitlistEntry"
	GetDraw       Op = "GetDraw"
	Pry           Op = "GetSaleStats" // with another shop's key; its Order is any that was listed to that key wrongly
	Create        Op = "CreateVoucher"
	Adjust        Op = "AdjustStock"
	Update        Op = "UpdateVoucher"
)

// Outcome is OK, or the reason that the API gave for a failure.
type Outcome string

// The outcomes that the checker tells apart.
const (
	OK                   Outcome = "OK"
	SoldOut              Outcome = "SOLD_OUT"
	NotStarted           Outcome = "SALE_NOT_STARTED"
	Ended                Outcome = "SALE_ENDED"
	Paused               Outcome = "SALE_PAUSED"
	AlreadyOrdered       Outcome = "ALREADY_ORDERED"
	TooManyCancellations Outcome = "TOO_MANY_CANCELLATIONS"
	InProgress           Outcome = "PURCHASE_IN_PROGRESS"
	OrderExpired         Outcome = "ORDER_EXPIRED"
	OrderCancelled       Outcome = "ORDER_CANCELLED"
	AlreadyPaid          Outcome = "ALREADY_PAID"
	AmountMismatch       Outcome = "AMOUNT_MISMATCH"
	PaymentRefunded      Outcome = "PAYMENT_REFUNDED"
	SaleCancelled        Outcome = "SALE_CANCELLED"
	Barred               Outcome = "USER_BARRED"
	TooFewLeft           Outcome = "INSUFFICIENT_STOCK"
	Overloaded           Outcome = "OVERLOADED"
	NotFound             Outcome = "NOT_FOUND"
	Unavailable          Outcome = "UNAVAILABLE"
	TimedOut             Outcome = "DEADLINE_EXCEEDED"
	Abandoned            Outcome = "CANCELLED"
	Internal             Outcome = "INTERNAL"
	Unknown              Outcome = "UNKNOWN"
)

// Open reports whether the call may or may not take effect, at any later time.
func (o Outcome) Open() bool {
	return o == Unavailable || o == TimedOut || o == Abandoned || o == Internal || o == Unknown
}

// Refused reports whether the call must have had no effect.
func (o Outcome) Refused() bool { return o != OK && !o.Open() }

// Call is one request and its reply, as the caller saw them.
type Call struct {
	Op         Op
	Replica    int // counted from 0
	Start, End time.Time

	Voucher   int64
	Variant   Variant
	User      string
	Request   string // the request_id, or a payment's reference
	Order     int64  // the order asked about, returned, or named by ALREADY_ORDERED
	Reacquire int64  // the order asked about, for a payment that may buy it again
	Quantity  Quantity
	// These are for payments, and for steps on a part of an order.
	Units                    *int32
	Amount                   *int64
	Discount, Surcharge      int64
	KeepOffSale, AlreadySent bool
	Until                    time.Time // an extension's deadline

	Outcome          Outcome
	Message          string // a service's own words for a failure; empty if the transport failed
	Price            int64  // of the order that was returned
	Ticket, Offer    int64  // of a queue's entry
	Commitment, Seed string
	Done             bool // a recall has swept all that it had to
	Dead             bool // the reply showed the order cancelled, or refunded unused
}

func (c *Call) String() string {
	return fmt.Sprintf("%s to %s replica %d %s(voucher %d, user %q, request %q) order %d: %s %s",
		clock(c.Start), clock(c.End), c.Replica+1, c.Op, c.Voucher, c.User, c.Request, c.Order, c.Outcome, c.Message)
}

func clock(t time.Time) string { return t.UTC().Format("15:04:05.000000") }
