package store

import (
	"context"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Through Change, chance decides which changes share a transaction. These let a test choose.

type SharedChange = change

func ChangeOf(id int64, step order.Step) SharedChange { return change{id, order.TheSystem, step} }

func (s *Store) ChangeTogether(ctx context.Context, changes ...SharedChange) (refusals []error, err error) {
	outcomes, err := s.apply(ctx, s.pools.Sale, shared, changes)
	return xslices.Map(outcomes, func(o outcome) error { return o.refusal }), err
}

var RecordEvents = recordEvents
