package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var errLiveStock = errors.New("the sale has begun, so its stock changes only with --change-live-stock")

// writer stores rows. Its request ids follow from what it finds, so any two imports that find
// the same send the same ones, and voucher-svc does the work once.
type writer struct {
	vouchers        service
	changeLiveStock bool
}

func (w writer) write(ctx context.Context, e *entry) error {
	if e.isNew() {
		return w.create(ctx, e.wanted)
	}
	// Stock goes first, since the update may open the sale.
	for _, r := range e.restocks() {
		if err := w.restock(ctx, e.before.GetId(), r); err != nil {
			return err
		}
	}
	paths := e.mask()
	if len(paths) == 0 {
		return nil
	}
	_, err := w.vouchers.UpdateVoucher(ctx, &voucherv1.UpdateVoucherRequest{
		Voucher: e.wanted, UpdateMask: &fieldmaskpb.FieldMask{Paths: paths},
	})
	return err
}

// create gives v its id. A request id is spent if its voucher has since got another ref or shop; then the next in the
// series is tried.
func (w writer) create(ctx context.Context, v *voucher) error {
	for use := 1; ; use++ {
		requestID := fmt.Sprintf("import-%x-%d-%d", sha256.Sum256([]byte(v.GetExternalRef())), v.GetShopId(), use)
		reply, err := w.vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: v, RequestId: requestID})
		if err == nil && refOf(reply.GetVoucher()) == refOf(v) {
			v.Id = reply.GetVoucher().GetId()
			return nil
		}
		if err != nil {
			if err := w.checkRenamed(ctx, err, refOf(v)); err != nil {
				return err
			}
		}
	}
}

// checkRenamed returns nil if refusal is about a voucher that no longer goes by this name.
func (w writer) checkRenamed(ctx context.Context, refusal error, name identity) error {
	id, err := strconv.ParseInt(client.Metadata(refusal, "voucher_id"), 10, 64)
	if err != nil || client.Reason(refusal) != reason.RequestIDReused {
		return refusal
	}
	reply, err := w.vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: id})
	if client.Reason(err) == reason.NotFound { // it has moved out of this key's shop
		return nil
	}
	if err == nil && refOf(reply.GetVoucher()) == name {
		return fmt.Errorf("another import has just created %q, as voucher %d, with other values", name.ref, id)
	}
	return err
}

// restock moves a total stock.
// A request id is spent if the stock was moved from the same total before, and has come back to it.
func (w writer) restock(ctx context.Context, id int64, r restock) error {
	from, to, name := r.from, r.to, strconv.FormatInt(id, 10)
	if r.variant != 0 {
		name += fmt.Sprint("-", r.variant)
	}
	for use := 1; ; use++ {
		current, err := w.vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: id})
		switch total := r.totalIn(current.GetVoucher()); {
		case err != nil || total == to:
			return err
		case total != from:
			return fmt.Errorf("someone else has just changed its stock, which is now %d", total)
		case hasBegun(current.GetVoucher(), current.GetServerTime().AsTime()) && !w.changeLiveStock:
			return errLiveStock
		}
		reply, err := w.vouchers.AdjustStock(ctx, &voucherv1.AdjustStockRequest{
			VoucherId: id, VariantId: r.variant, Delta: to - from, RequestId: fmt.Sprintf("import-%s-from-%d-%d", name, from, use),
		})
		if err == nil && r.totalIn(reply.GetVoucher()) == to ||
			err != nil && client.Reason(err) != reason.RequestIDReused {
			return err
		}
	}
}

func (r restock) totalIn(v *voucher) int64 {
	for _, one := range v.GetVariants() {
		if one.GetId() == r.variant {
			return one.GetTotalStock()
		}
	}
	return v.GetTotalStock()
}
