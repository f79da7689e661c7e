package api

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/auth"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/watch"
)

// maxPageBytes keeps a page under the 4 MiB that gRPC clients accept by default.
const maxPageBytes = 3 << 20

// GetVoucher returns one voucher.
func (s *Server) GetVoucher(
	ctx context.Context, request *voucherv1.GetVoucherRequest,
) (*voucherv1.GetVoucherResponse, error) {
	id := request.GetVoucherId()
	if err := check.ID("voucher_id", id); err != nil {
		return nil, err
	}
	if caller := auth.FromContext(ctx); caller.Role == auth.Buyer {
		_ = grpc.SetHeader(ctx, metadata.Pairs(protocol.BuyerHeader, caller.UserID)) // fails only if the caller has gone
	}
	v, err := s.reads.Do(ctx, id)
	if err != nil {
		return nil, err
	}
	if !visible(ctx, v) {
		return nil, voucher.NotFound(id)
	}
	return &voucherv1.GetVoucherResponse{Voucher: voucherToProto(v), ServerTime: wire.Timestamp(v.Now)}, nil
}

// readTogether gives the zero voucher for an id that does not exist.
func (s *Server) readTogether(ctx context.Context, ids []int64) ([]voucher.Voucher, error) {
	found, err := s.store.Find(ctx, ids)
	return xslices.Map(ids, func(id int64) voucher.Voucher { return found[id] }), err
}

// WatchVoucher streams one voucher.
func (s *Server) WatchVoucher(
	request *voucherv1.WatchVoucherRequest, stream grpc.ServerStreamingServer[voucherv1.WatchVoucherResponse],
) error {
	ctx, id := stream.Context(), request.GetVoucherId()
	if err := check.ID("voucher_id", id); err != nil {
		return err
	}
	sentVersion := int32(-1)
	return s.hub.Watch(ctx, id, func(reading *watch.Reading) error {
		if !visible(ctx, reading.Voucher) {
			return voucher.NotFound(id)
		}
		if request.GetOmitKnownRules() && reading.TermsVersion == sentVersion {
			reading = reading.WithoutRules()
		}
		sentVersion = reading.TermsVersion
		message, err := reading.Message(encodeUpdate)
		if err != nil {
			return err
		}
		return stream.SendMsg(mem.SliceBuffer(message))
	})
}

func encodeUpdate(v voucher.Voucher) ([]byte, error) {
	return proto.Marshal(&voucherv1.WatchVoucherResponse{Voucher: voucherToProto(v), ServerTime: wire.Timestamp(v.Now)})
}

// ListVouchers returns one page, newest first.
func (s *Server) ListVouchers(
	ctx context.Context, request *voucherv1.ListVouchersRequest,
) (*voucherv1.ListVouchersResponse, error) {
	size, sizeErr := page.Size(request.GetPageSize())
	beforeID, tokenErr := page.Parse[int64](request.GetPageToken())
	if err := cmp.Or(
		sizeErr,
		tokenErr,
		check.OptionalID("shop_id", request.GetShopId()),
		wire.CheckEnum("state", request.GetState()),
	); err != nil {
		return nil, err
	}
	filter := store.Filter{
		ShopID: request.GetShopId(), State: voucher.State(request.GetState()),
		PublicOnly: !seesHidden(ctx), BeforeID: beforeID,
	}
	listed, err := s.store.List(ctx, filter, size)
	if err != nil {
		return nil, err
	}
	response := &voucherv1.ListVouchersResponse{ServerTime: wire.Timestamp(listed.Now)}
	bytes, next := 0, listed.NextBeforeID
	for i, v := range listed.Vouchers {
		if bytes > maxPageBytes {
			next = listed.Vouchers[i-1].ID
			break
		}
		response.Vouchers = append(response.Vouchers, voucherToProto(v))
		bytes += proto.Size(response.Vouchers[i])
	}
	if next != 0 {
		response.NextPageToken = page.Token(next)
	}
	return response, nil
}

func seesHidden(ctx context.Context) bool {
	return auth.FromContext(ctx).Role.In(auth.Admin | auth.Backend | auth.Viewer | auth.Internal)
}

func visible(ctx context.Context, v voucher.Voucher) bool {
	return v.ID != 0 && (!v.Hidden || seesHidden(ctx)) && requestOf(ctx, "").Reaches(v.ShopID) // it can move under a stream
}
