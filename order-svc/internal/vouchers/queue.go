package vouchers

import (
	"context"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// relayed passes on a refusal in voucher-svc's own words, since the rules of a queue are its own.
func relayed(err error) error {
	answer := status.Convert(err)
	if code := answer.Code(); code != codes.NotFound && code != codes.InvalidArgument &&
		code != codes.FailedPrecondition {
		return outage(err)
	}
	for _, detail := range answer.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return &reason.Error{
				Reason: reason.Reason(info.GetReason()), Message: answer.Message(), Metadata: info.GetMetadata(),
			}
		}
	}
	return outage(err)
}

// ChangeQueue lets users join and leave.
func (c *Client) ChangeQueue(
	ctx context.Context, voucherID int64, changes []*voucherv1.QueueChange,
) ([]*voucherv1.QueueAnswer, error) {
	response, err := c.rpc.ChangeQueue(ctx, &voucherv1.ChangeQueueRequest{VoucherId: voucherID, Changes: changes})
	return response.GetAnswers(), relayed(err)
}

// FindInQueue returns the users' latest entries.
func (c *Client) FindInQueue(ctx context.Context, voucherID int64, userIDs []string) ([]*voucherv1.QueueAnswer, error) {
	response, err := c.rpc.FindInQueue(ctx, &voucherv1.FindInQueueRequest{VoucherId: voucherID, UserIds: userIDs})
	return response.GetAnswers(), relayed(err)
}

// ListQueue returns one page of a queue.
func (c *Client) ListQueue(
	ctx context.Context, request *voucherv1.ListQueueRequest,
) (*voucherv1.ListQueueResponse, error) {
	response, err := c.rpc.ListQueue(ctx, request)
	return response, relayed(err)
}

// ConsultDraw reads or holds a draw.
func (c *Client) ConsultDraw(ctx context.Context, request *voucherv1.ConsultDrawRequest) (*voucherv1.Draw, error) {
	response, err := c.rpc.ConsultDraw(ctx, request)
	return response.GetDraw(), relayed(err)
}

// DueQueues returns some of the queues that MakeOffers would move.
func (c *Client) DueQueues(ctx context.Context) ([]*voucherv1.DueQueue, error) {
	response, err := c.rpc.ListDueQueues(ctx, &voucherv1.ListDueQueuesRequest{})
	return response.GetQueues(), outage(err)
}

// MakeOffers returns the ledger entries that it has made for the head of a queue.
func (c *Client) MakeOffers(
	ctx context.Context, voucherID int64, orderIDs []int64,
) (_ []order.Entry, advanced bool, _ error) {
	response, err := c.rpc.MakeOffers(ctx, &voucherv1.MakeOffersRequest{VoucherId: voucherID, OrderIds: orderIDs})
	entries := xslices.Map(response.GetEntries(), func(e *voucherv1.LedgerEntry) order.Entry {
		return entryFromProto(voucherID, e)
	})
	return entries, response.GetAdvanced(), outage(err)
}
