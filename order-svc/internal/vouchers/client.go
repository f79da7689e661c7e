// Package vouchers is order-svc's client of voucher-svc.
//
// It remembers unknown ids as it does vouchers, and looks new ids up in a line of their own, which slows down while it
// finds unknown ones.
package vouchers

import (
	"context"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/batch"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	decrementTimeout = 3 * time.Second
	snapshotTimeout  = time.Second
	cachedSnapshots  = 10_000
	// After finding unknown ids, first looks rest for so many times as long as that took.
	restFactor  = 3
	longestRest = 100 * time.Millisecond
)

// Client calls voucher-svc.
type Client struct {
	rpc            services
	freeDecrements batch.Func[order.Purchase, *voucherv1.PurchaseResult]
	refreshes      *batch.Batcher[refresh, order.Snapshot]
	snapshots      *lru.Cache[int64, *reading]

	// firstLooks is refreshes for the ids that are not known to be vouchers'. Only its batches touch restUntil.
	firstLooks *batch.Batcher[refresh, order.Snapshot]
	restUntil  time.Time
}

type services struct {
	voucherv1.VoucherServiceClient
	voucherv1.InternalServiceClient
}

// New returns a Client. The connection must not retry calls: a purchase has to know of each attempt.
func New(conn grpc.ClientConnInterface) *Client {
	c := &Client{rpc: services{voucherv1.NewVoucherServiceClient(conn), voucherv1.NewInternalServiceClient(conn)}}
	c.freeDecrements = together.Slices("shared_decrement", decrementTimeout,
		func(ctx context.Context, purchases []order.Purchase) ([]*voucherv1.PurchaseResult, error) {
			return c.decrementStock(ctx, 0, purchases)
		})
	c.refreshes = batch.New(telemetry.Stage("snapshot", snapshotTimeout), c.refreshTogether)
	c.firstLooks = batch.New(telemetry.Stage("first_snapshot", snapshotTimeout+longestRest), c.lookFirst)
	c.snapshots, _ = lru.New[int64, *reading](cachedSnapshots) // fails only for a size below 1
	return c
}

// outage tells the caller to repeat their request, unless voucher-svc has said that no repeat will help.
func outage(err error) error {
	if err == nil {
		return nil
	}
	if status.Code(err) == codes.Unimplemented {
		err = fmt.Errorf("its release has another storage format than this one; run the same release of both: %w", err)
	}
	if lasting(err) {
		return &reason.Error{Reason: reason.Internal, Message: "voucher-svc failed; its log has the cause", Cause: err}
	}
	return reason.Outage("voucher-svc", err)
}

// lasting looks for voucher-svc's own details, since gRPC also calls a broken stream INTERNAL.
func lasting(err error) bool {
	answer := status.Convert(err)
	return answer.Code() == codes.Internal && len(answer.Details()) > 0
}
