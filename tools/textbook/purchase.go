package textbook

import (
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/pkg/reason"
)

const maxIDBytes = 128

var (
	errSoldOut        = refusal(codes.FailedPrecondition, reason.SoldOut, "the voucher is sold out")
	errAlreadyOrdered = refusal(codes.AlreadyExists, reason.AlreadyOrdered, "the user already has an order")
	errBusy           = refusal(codes.Aborted, reason.PurchaseInProgress, "the user's lock is taken")
	errBadID          = refusal(codes.InvalidArgument, reason.InvalidArgument,
		"user_id must have 1 to 128 bytes, and request_id at most 128")
)

// purchase is one call on its way through a service.
type purchase struct {
	voucherID         int64
	userID, requestID string
	orderID           int64       // set once the order is stored
	director          directorURL // empty unless the call is staged
}

func newPurchase(voucherID int64, userID, requestID string, director directorURL) (*purchase, error) {
	if userID == "" || len(userID) > maxIDBytes || len(requestID) > maxIDBytes {
		return nil, errBadID
	}
	p := &purchase{voucherID: voucherID, userID: userID, requestID: requestID}
	if strings.HasPrefix(requestID, StagedPrefix) {
		p.director = director
	}
	return p, nil
}

// refusal returns an error in the form that the real services use.
func refusal(code codes.Code, why reason.Reason, message string) error {
	detailed, err := status.New(code, message).WithDetails(&errdetails.ErrorInfo{
		Reason: string(why), Domain: reason.Domain,
	})
	if err != nil {
		return err
	}
	return detailed.Err()
}
