package order

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/proto"

	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/output"
)

const (
	largestPage   = 1000
	byteOrderMark = "\ufeff"
)

// All yields every order that request selects, and holds one page at a time.
// An error is the last thing that it yields.
func All(ctx context.Context, orders orderv1.OrderServiceClient, request *orderv1.ListOrdersRequest) iter.Seq2[*orderv1.Order, error] {
	return func(yield func(*orderv1.Order, error) bool) {
		next := proto.CloneOf(request)
		next.PageSize = largestPage
		for {
			page, err := orders.ListOrders(ctx, next)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, order := range page.GetOrders() {
				if !yield(order, nil) {
					return
				}
			}
			if next.PageToken = page.GetNextPageToken(); next.PageToken == "" {
				return
			}
		}
	}
}

type export struct {
	Voucher input.ID `required:"" placeholder:"ID" help:"The voucher whose orders to write."`
	filter
	BOM bool `help:"Begin with a byte order mark, which Excel needs to show text such as Chinese."`
}

func (c *export) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	write := func(order *orderv1.Order) error { return out.Print(order, "") }
	buffer := bufio.NewWriter(out) // holds the heading back, in case the voucher does not exist
	table := csv.NewWriter(buffer)
	if !out.JSON {
		if err := c.begin(buffer, table); err != nil {
			return err
		}
		write = func(order *orderv1.Order) error { return table.Write(row(order)) }
	}

	count := 0
	for order, err := range All(ctx, orders, c.request(c.Voucher)) {
		if err == nil {
			err = write(order)
		}
		if err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
		count++
	}
	if count == 0 {
		if err := parent.checkExists(ctx, c.Voucher); err != nil {
			return err
		}
	}
	table.Flush()
	if err := cmp.Or(table.Error(), buffer.Flush()); err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	output.Note("Orders exported: %d", count)
	return nil
}

func (c *export) begin(out io.Writer, table *csv.Writer) error {
	if c.BOM {
		if _, err := io.WriteString(out, byteOrderMark); err != nil {
			return err
		}
	}
	return table.Write(heading)
}
