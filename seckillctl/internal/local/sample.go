package local

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// sampleRef is the external_ref by which a later run knows a sample.
const sampleRef = "seckillctl-sample"

// openSample returns the id of a sample voucher that is on sale. One that has
// sold out, ended or been paused or hidden is left as it is, and a new one made.
func openSample(ctx context.Context, info stack.Info) (int64, error) {
	conn, err := client.Dial(client.Config{Addrs: info.VoucherAddrs, Credential: info.Keys.Admin})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	vouchers := voucherv1.NewVoucherServiceClient(conn)

	onSale := &voucherv1.ListVouchersRequest{State: voucherv1.VoucherState_VOUCHER_STATE_ON_SALE}
	for more := true; more; more = onSale.PageToken != "" {
		page, err := vouchers.ListVouchers(ctx, onSale)
		if err != nil {
			return 0, output.Explain(err)
		}
		for _, v := range page.GetVouchers() {
			if v.GetExternalRef() == sampleRef && !v.GetHidden() {
				return v.GetId(), nil
			}
		}
		onSale.PageToken = page.GetNextPageToken()
	}

	reply, err := vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: &voucherv1.Voucher{
		ShopId:      1, // that of the stack's till key
		Title:       "Sample: 100 yuan of hotpot for 80",
		Rules:       "One for each buyer.",
		PayValue:    8000,
		ActualValue: 10000,
		Currency:    "CNY",
		ExternalRef: sampleRef,
		TotalStock:  100,
		EndTime:     timestamppb.New(time.Now().AddDate(0, 0, 30)),
	}})
	return reply.GetVoucher().GetId(), output.Explain(err)
}
