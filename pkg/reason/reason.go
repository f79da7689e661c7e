// Package reason names the ways in which a call can fail. Each error of the
// API carries one of these names in its google.rpc.ErrorInfo.
package reason

// Domain is the domain of every ErrorInfo.
const Domain = "seckill"

// Reason is a stable name for why a call failed.
type Reason string

// Why a purchase was refused.
const (
	SoldOut              Reason = "SOLD_OUT"
	SaleNotStarted       Reason = "SALE_NOT_STARTED"
	SaleEnded            Reason = "SALE_ENDED"
	SalePaused           Reason = "SALE_PAUSED"
	AlreadyOrdered       Reason = "ALREADY_ORDERED"
	TooManyCancellations Reason = "TOO_MANY_CANCELLATIONS"
	PurchaseInProgress   Reason = "PURCHASE_IN_PROGRESS"
	SaleCancelled        Reason = "SALE_CANCELLED"
	UserBarred           Reason = "USER_BARRED"
	VariantRequired      Reason = "VARIANT_REQUIRED"
)

// Why a call about a waiting list or a draw was refused.
const (
	NoWaitlist      Reason = "NO_WAITLIST"
	WaitlistFull    Reason = "WAITLIST_FULL"
	AlreadyWaiting  Reason = "ALREADY_WAITING"
	DrawAlreadyHeld Reason = "DRAW_ALREADY_HELD"
)

// Why a step in an order's life was refused.
const (
	OrderExpired         Reason = "ORDER_EXPIRED"
	OrderCancelled       Reason = "ORDER_CANCELLED"
	AlreadyPaid          Reason = "ALREADY_PAID"
	PaymentRefUsed       Reason = "PAYMENT_REF_USED"
	PaymentRefunded      Reason = "PAYMENT_REFUNDED"
	AmountMismatch       Reason = "AMOUNT_MISMATCH"
	WrongOrderStatus     Reason = "WRONG_ORDER_STATUS"
	RefundAlreadyDecided Reason = "REFUND_ALREADY_DECIDED"
	RefundAlreadySent    Reason = "REFUND_ALREADY_SENT"
	TooManyRefunds       Reason = "TOO_MANY_REFUNDS"
	WrongUser            Reason = "WRONG_USER"
)

// Why a redemption, or its undoing, was refused.
const (
	NotYetValid      Reason = "NOT_YET_VALID"
	NoLongerValid    Reason = "NO_LONGER_VALID"
	WrongShop        Reason = "WRONG_SHOP"
	WrongVoucher     Reason = "WRONG_VOUCHER"
	RedemptionUndone Reason = "REDEMPTION_UNDONE"
	TooManyUndos     Reason = "TOO_MANY_UNDOS"
)

// Why an operator's change was refused.
const (
	PriceFixed         Reason = "PRICE_FIXED"
	TermsFixed         Reason = "TERMS_FIXED"
	InsufficientStock  Reason = "INSUFFICIENT_STOCK"
	TooManyAdjustments Reason = "TOO_MANY_ADJUSTMENTS"
	RequestIDReused    Reason = "REQUEST_ID_REUSED"
)

// SaleStillOpen refuses to erase a user, since that would lift their limit or their bar.
const SaleStillOpen Reason = "SALE_STILL_OPEN"

// TooManyKeys refuses a shop's own admin one more key.
const TooManyKeys Reason = "TOO_MANY_KEYS"

// FiguresChanged means that what a caller confirmed, in a field that begins with expected_, is no longer so.
const FiguresChanged Reason = "FIGURES_CHANGED"

// CursorExpired means that some events after a cursor are no longer kept.
const CursorExpired Reason = "CURSOR_EXPIRED"

// Reasons that any call can get.
const (
	InvalidArgument  Reason = "INVALID_ARGUMENT"
	NotFound         Reason = "NOT_FOUND"
	Unauthenticated  Reason = "UNAUTHENTICATED"
	PermissionDenied Reason = "PERMISSION_DENIED"
	RateLimited      Reason = "RATE_LIMITED"
	Overloaded       Reason = "OVERLOADED"
)

// Reasons that leave the outcome unknown: the call may still take effect.
const (
	Unavailable      Reason = "UNAVAILABLE"
	DeadlineExceeded Reason = "DEADLINE_EXCEEDED"
	Cancelled        Reason = "CANCELLED"
	Internal         Reason = "INTERNAL"
)
