package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// A shop opens a sale, sells a unit, records its payment and redeems it at the till.
func Example() {
	deployment := harness.ForExample() // your addresses and keys go here
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	voucherConn, err := client.Dial(client.Config{Addrs: deployment.VoucherAddrs, Credential: deployment.Keys.Admin, Retry: true})
	if err != nil {
		log.Panic(err)
	}
	defer voucherConn.Close()
	orderConn, err := client.Dial(client.Config{Addrs: deployment.OrderAddrs, Credential: deployment.Keys.Backend, Retry: true})
	if err != nil {
		log.Panic(err)
	}
	defer orderConn.Close()
	vouchers, orders := voucherv1.NewVoucherServiceClient(voucherConn), orderv1.NewOrderServiceClient(orderConn)

	sale, err := vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{RequestId: rand.Text(), Voucher: &voucherv1.Voucher{
		Title: "100 for 80", PayValue: 8000, ActualValue: 10000, TotalStock: 1, EndTime: timestamppb.New(time.Now().Add(time.Hour)),
	}})
	if err != nil {
		log.Panic(err)
	}

	// A request id is made once per click. With it, repeating the call is safe.
	placed, err := orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{
		VoucherId: sale.GetVoucher().GetId(), UserId: "alice", RequestId: rand.Text(),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("alice:", placed.GetOrder().GetStatus())

	_, err = orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{VoucherId: sale.GetVoucher().GetId(), UserId: "bob", RequestId: rand.Text()})
	fmt.Println("bob:", client.Reason(err))

	payment, err := orders.PayOrder(ctx, &orderv1.PayOrderRequest{
		OrderId: placed.GetOrder().GetId(), PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: "charge-4711", Amount: proto.Int64(8000),
	})
	if err != nil {
		log.Panic(err)
	}

	// Two tills can print the same receipt number, and the second use would pass for a retry.
	const receipt = "shop-7/till-2/2030-11-11/receipt-1"
	used, err := orders.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{RedeemCode: payment.GetOrder().GetRedeemCode(), RequestId: receipt})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("alice:", used.GetOrder().GetStatus())

	// Output:
	// alice: ORDER_STATUS_UNPAID
	// bob: SOLD_OUT
	// alice: ORDER_STATUS_REDEEMED
}
