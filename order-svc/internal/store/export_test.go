package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Through Change, chance decides which changes share a transaction. These let a test choose.

type SharedChange = change

func ChangeOf(id int64, step order.Step) SharedChange { return change{id, "", order.TheSystem, step} }

func (s *Store) ChangeTogether(ctx context.Context, changes ...SharedChange) (refusals []error, err error) {
	outcomes, err := s.apply(ctx, s.pools.Sale, shared, changes)
	return xslices.Map(outcomes, func(o outcome) error { return o.refusal }), err
}

var RecordEvents = recordEvents

// GetWithin lets meanwhile run between the reading of an order's row and that of its records.
func (s *Store) GetWithin(ctx context.Context, id int64, meanwhile func()) ([]order.Order, error) {
	rows, err := mysqldb.Query(ctx, s.pools.Reads, rowFields, "SELECT "+rowColumns+" FROM orders WHERE id = ?", id)
	if err != nil {
		return nil, err
	}
	meanwhile()
	return complete(ctx, s.pools.Reads, rows)
}

// DrawCodes makes the store's next codes these, and then random ones.
func (s *Store) DrawCodes(first ...string) {
	s.codes.draw = func() (code string) {
		if len(first) == 0 {
			return order.NewRedeemCode()
		}
		code, first = first[0], first[1:]
		return code
	}
}
