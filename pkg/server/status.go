package server

import (
	"context"
	"errors"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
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
		return &reason.Error{Reason: reason.Unavailable, Message: "a dependency did not answer in time; repeat the same request", Cause: err}
	}
	return &reason.Error{Reason: reason.Internal, Message: "the server failed; its log has the cause", Cause: err}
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

func codeOf(r reason.Reason) codes.Code {
	switch r {
	case reason.AlreadyOrdered, reason.PaymentRefUsed, reason.RequestIDReused:
		return codes.AlreadyExists
	case reason.PurchaseInProgress:
		return codes.Aborted
	case reason.RateLimited, reason.Overloaded:
		return codes.ResourceExhausted
	case reason.InvalidArgument:
		return codes.InvalidArgument
	case reason.NotFound:
		return codes.NotFound
	case reason.Unauthenticated:
		return codes.Unauthenticated
	case reason.PermissionDenied:
		return codes.PermissionDenied
	case reason.Unavailable:
		return codes.Unavailable
	case reason.DeadlineExceeded:
		return codes.DeadlineExceeded
	case reason.Cancelled:
		return codes.Canceled
	case reason.Internal:
		return codes.Internal
	default: // the state of a sale or an order
		return codes.FailedPrecondition
	}
}
