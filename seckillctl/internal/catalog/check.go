package catalog

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/seckill/seckill/pkg/client"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var variantField = regexp.MustCompile(`^voucher\.variants\[(\d+)]\.(\w+)$`)

// check asks voucher-svc what it would refuse. It names one field at a time, so that one is set back for the next try.
func (e *entry) check(ctx context.Context, vouchers service) error {
	if e.wanted == nil {
		return nil
	}
	for _, r := range e.restocks() {
		_, err := vouchers.AdjustStock(ctx, &voucherv1.AdjustStockRequest{
			VoucherId: e.before.GetId(), VariantId: r.variant, Delta: r.to - r.from, ValidateOnly: true,
		})
		if failure := failureIn(err); failure != nil {
			return failure
		}
		if err != nil {
			e.faultIn(r.row, stockColumn, problemIn(err, "the change"))
		}
	}
	for {
		err := e.checkTerms(ctx, vouchers)
		if failure := failureIn(err); failure != nil || err == nil {
			return failure
		}
		if named := variantField.FindStringSubmatch(client.Metadata(err, "field")); named != nil {
			i, _ := strconv.Atoi(named[1])
			c := map[string]*column{"name": variantColumn, refPath: variantRefColumn}[named[2]]
			e.faultIn(e.variantRows[i], cmp.Or(c, columnAt(named[2])), problemIn(err, "it"))
			return nil
		}
		c := e.blame(err)
		if !e.fault(c, problemIn(err, "it")) || c == nil || c == variantColumn {
			return nil
		}
		c.copy(e.wanted, e.before)
	}
}

func (e *entry) checkTerms(ctx context.Context, vouchers service) error {
	if e.isNew() {
		reply, err := vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: e.wanted, ValidateOnly: true})
		if err == nil {
			e.wanted.ShopId = reply.GetVoucher().GetShopId() // a shop's key implies its own
		}
		return err
	}
	paths := e.mask()
	if len(paths) == 0 {
		return nil
	}
	_, err := vouchers.UpdateVoucher(ctx, &voucherv1.UpdateVoucherRequest{
		Voucher: e.wanted, UpdateMask: &fieldmaskpb.FieldMask{Paths: paths}, ValidateOnly: true,
	})
	return err
}

// failureIn returns nil unless err is about more than the row.
func failureIn(err error) error {
	if code := status.Code(err); code == codes.InvalidArgument || code == codes.FailedPrecondition {
		return nil
	}
	return err
}

// blame returns the column that a refusal names: in its metadata, or else in its message, as PRICE_FIXED does.
func (e *entry) blame(err error) *column {
	if c := columnAt(strings.TrimPrefix(client.Metadata(err, "field"), "voucher.")); c != nil {
		return c
	}
	changes := e.changes()
	if i := slices.IndexFunc(changes, func(c *column) bool { return strings.Contains(err.Error(), c.path) }); i >= 0 {
		return changes[i]
	}
	return nil
}

// problemIn returns a refusal's message, with subject for the API's name of the field.
func problemIn(err error, subject string) string {
	message, field := status.Convert(err).Message(), client.Metadata(err, "field")
	if rest, ok := strings.CutPrefix(message, field+" "); ok {
		return subject + " " + rest
	}
	return message
}
