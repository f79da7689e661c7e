package server

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/pkg/batch"
	"github.com/seckill/seckill/pkg/reason"
)

var (
	errCancelled = reason.Cancelled.Errorf("the caller cancelled the call, which may still take effect")
	errTooLate   = reason.DeadlineExceeded.Errorf("the call's deadline passed; it may still take effect")
)

// explain decides what a caller hears of err. Only a reason.Error's own message gets out.
func explain(ctx context.Context, err error) *reason.Error {
	switch ctx.Err() {
	case context.Canceled:
		return errCancelled
	case context.DeadlineExceeded:
		return errTooLate
	}
	if known, ok := errors.AsType[*reason.Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, batch.ErrFull):
		return errOverloaded
	case errors.Is(err, context.DeadlineExceeded):
		return &reason.Error{
			Reason:  reason.Unavailable,
			Message: "a dependency did not answer in time; repeat the same request", Cause: err,
		}
	}
	return &reason.Error{Reason: reason.Internal, Message: "the server failed; its log has the cause", Cause: err}
}

// answer is a failure made ready to send.
type answer struct {
	failure *reason.Error
	status  error
	trailer metadata.MD // for clients that cannot easily decode a status's details
}

func newAnswer(failure *reason.Error) answer {
	return answer{failure, toStatus(failure), metadata.MD{"seckill-reason": {string(failure.Reason)}}}
}

// send returns the error that the call must end with.
func (a answer) send(ctx context.Context) error {
	_ = grpc.SetTrailer(ctx, a.trailer) // fails only if the call is already over
	return a.status
}

func toStatus(failure *reason.Error) error {
	details := []protoadapt.MessageV1{
		&errdetails.ErrorInfo{Reason: string(failure.Reason), Domain: reason.Domain, Metadata: failure.Metadata},
	}
	if failure.RetryAfter > 0 {
		details = append(details, &errdetails.RetryInfo{RetryDelay: durationpb.New(failure.RetryAfter)})
	}
	detailed, err := status.New(codeOf(failure.Reason), failure.Message).WithDetails(details...)
	if err != nil {
		return err
	}
	return detailed.Err()
}

// codeOf takes a reason that is not one of ours for the state of something.
func codeOf(r reason.Reason) codes.Code { return cmp.Or(reasonCodes[r], codes.FailedPrecondition) }

var reasonCodes = map[reason.Reason]codes.Code{
	reason.SoldOut:              codes.FailedPrecondition,
	reason.SaleNotStarted:       codes.FailedPrecondition,
	reason.SaleEnded:            codes.FailedPrecondition,
	reason.SalePaused:           codes.FailedPrecondition,
	reason.SaleCancelled:        codes.FailedPrecondition,
	reason.UserBarred:           codes.FailedPrecondition,
	reason.TooManyCancellations: codes.FailedPrecondition,
	reason.OrderExpired:         codes.FailedPrecondition,
	reason.OrderCancelled:       codes.FailedPrecondition,
	reason.AlreadyPaid:          codes.FailedPrecondition,
	reason.AmountMismatch:       codes.FailedPrecondition,
	reason.WrongUser:            codes.FailedPrecondition,
	reason.NotYetValid:          codes.FailedPrecondition,
	reason.NoLongerValid:        codes.FailedPrecondition,
	reason.WrongShop:            codes.FailedPrecondition,
	reason.WrongVoucher:         codes.FailedPrecondition,
	reason.RedemptionUndone:     codes.FailedPrecondition,
	reason.TooManyUndos:         codes.FailedPrecondition,
	reason.WrongOrderStatus:     codes.FailedPrecondition,
	reason.RefundAlreadyDecided: codes.FailedPrecondition,
	reason.TooManyRefunds:       codes.FailedPrecondition,
	reason.FiguresChanged:       codes.FailedPrecondition,
	reason.SaleStillOpen:        codes.FailedPrecondition,
	reason.TooManyKeys:          codes.FailedPrecondition,
	reason.PriceFixed:           codes.FailedPrecondition,
	reason.InsufficientStock:    codes.FailedPrecondition,
	reason.TooManyAdjustments:   codes.FailedPrecondition,
	reason.TermsFixed:           codes.FailedPrecondition,
	reason.NoWaitlist:           codes.FailedPrecondition,
	reason.WaitlistFull:         codes.FailedPrecondition,
	reason.DrawAlreadyHeld:      codes.FailedPrecondition,
	reason.AlreadyWaiting:       codes.AlreadyExists,
	reason.CursorExpired:        codes.OutOfRange,
	reason.AlreadyOrdered:       codes.AlreadyExists,
	reason.PaymentRefUsed:       codes.AlreadyExists,
	reason.PaymentRefunded:      codes.FailedPrecondition,
	reason.RefundAlreadySent:    codes.AlreadyExists,
	reason.RequestIDReused:      codes.AlreadyExists,
	reason.PurchaseInProgress:   codes.Aborted,
	reason.RateLimited:          codes.ResourceExhausted,
	reason.Overloaded:           codes.ResourceExhausted,
	reason.VariantRequired:      codes.InvalidArgument,
	reason.InvalidArgument:      codes.InvalidArgument,
	reason.NotFound:             codes.NotFound,
	reason.Unauthenticated:      codes.Unauthenticated,
	reason.PermissionDenied:     codes.PermissionDenied,
	reason.Unavailable:          codes.Unavailable,
	reason.DeadlineExceeded:     codes.DeadlineExceeded,
	reason.Cancelled:            codes.Canceled,
	reason.Internal:             codes.Internal,
}
