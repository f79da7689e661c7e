package local

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// samples are the ids of the sales that --sample opens, or 0.
type samples struct{ sale, draw int64 }

// sampleEntry is how long the sample draw takes entries.
const sampleEntry = 5 * time.Minute

// openSamples finds each sample by its external_ref and state. One that has
// sold out, been drawn, ended or been paused or hidden is left as it is, and a new one made.
func openSamples(ctx context.Context, info stack.Info) (ids samples, err error) {
	conn, err := client.Dial(client.Config{Addrs: info.VoucherAddrs, Credential: info.Keys.Admin})
	if err != nil {
		return ids, err
	}
	defer conn.Close()
	vouchers, end := voucherv1.NewVoucherServiceClient(conn), timestamppb.New(time.Now().AddDate(0, 0, 30))

	const shop = 1 // that of the stack's till key
	ids.sale, err = openSample(ctx, vouchers, voucherv1.VoucherState_VOUCHER_STATE_ON_SALE, &voucherv1.Voucher{
		ShopId: shop, ExternalRef: "seckillctl-sample", Title: "Sample: 100 yuan of hotpot for 80", Rules: "One for each buyer.",
		PayValue: 8000, ActualValue: 10000, Currency: "CNY", TotalStock: 100, EndTime: end,
	})
	if err != nil {
		return ids, output.Explain(err)
	}
	ids.draw, err = openSample(ctx, vouchers, voucherv1.VoucherState_VOUCHER_STATE_NOT_STARTED, &voucherv1.Voucher{
		ShopId: shop, ExternalRef: "seckillctl-sample-draw", Title: "Sample: a draw for trail shoes", Rules: "One pair for each buyer.",
		PayValue: 89900, Currency: "CNY", Admission: voucherv1.Admission_ADMISSION_DRAW,
		BeginTime: timestamppb.New(time.Now().Add(sampleEntry)), EndTime: end,
		Variants: []*voucherv1.Variant{
			{Name: "EU 38", TotalStock: 2}, {Name: "EU 40", TotalStock: 5}, {Name: "EU 42", TotalStock: 5},
			{Name: "EU 44", TotalStock: 3}, {Name: "EU 46", TotalStock: 1, PayValue: 94900},
		},
	})
	return ids, output.Explain(err)
}

func openSample(
	ctx context.Context, vouchers voucherv1.VoucherServiceClient, state voucherv1.VoucherState, sample *voucherv1.Voucher,
) (int64, error) {
	request := &voucherv1.ListVouchersRequest{State: state}
	for v, err := range page.Items(ctx, vouchers.ListVouchers, request, &request.PageToken, (*voucherv1.ListVouchersResponse).GetVouchers) {
		if err != nil || v.GetExternalRef() == sample.GetExternalRef() && !v.GetHidden() {
			return v.GetId(), err
		}
	}
	reply, err := vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: sample})
	return reply.GetVoucher().GetId(), err
}
