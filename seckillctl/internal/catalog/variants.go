package catalog

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/variant"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// rowOf returns a voucher as one of its rows shows it: with one variant, whose price and stock stand for its own.
func rowOf(v *voucher, one *voucherv1.Variant) *voucher {
	all := v.Variants
	v.Variants = nil // or each of 200 rows would copy them all
	row := proto.CloneOf(v)
	v.Variants = all
	row.Variants, row.PayValue, row.TotalStock = []*voucherv1.Variant{one}, one.GetPayValue(), one.GetTotalStock()
	return row
}

// variantIn returns the variant of a row, or an empty one.
func variantIn(row *voucher) *voucherv1.Variant {
	if len(row.GetVariants()) == 0 {
		return &voucherv1.Variant{}
	}
	return row.GetVariants()[0]
}

func rowsOf(vouchers []*voucher) (rows []*voucher) {
	for _, v := range vouchers {
		if len(v.GetVariants()) == 0 {
			rows = append(rows, v)
		}
		for _, one := range v.GetVariants() {
			rows = append(rows, rowOf(v, one))
		}
	}
	return rows
}

// join makes a later row a part of the voucher that e begins. What it leaves empty is as in the first row.
func (p planner) join(e, later *entry) {
	own := rowOf(e.wanted, nil)
	own.BeginTime = e.begin
	first := proto.CloneOf(own)
	for _, c := range without(sharedColumns, refColumn, idColumn) {
		if later.gives(c) && !slices.ContainsFunc(e.mistakes, func(m mistake) bool { return m.Column == c.name }) {
			p.read(later, own, c)
		}
		if variant.Fold(c.format(own, cell.Notation{})) != variant.Fold(c.format(first, cell.Notation{})) {
			later.fault(c, fmt.Sprintf("differs from row %d, of the same voucher; only price and stock can differ by variant",
				e.row.Number))
		}
	}
	p.addVariant(e, later)
	e.mistakes = append(e.mistakes, later.mistakes...)
}

// addVariant gives e's voucher the variant in one of its rows. A variant is known by its name, or else by its ref.
func (p planner) addVariant(e, row *entry) {
	named := rowOf(e.wanted, &voucherv1.Variant{})
	p.read(row, named, variantColumn, variantRefColumn)
	all, ref := e.wanted.GetVariants(), variantIn(named).GetExternalRef()
	i := target.IndexOfVariant(all, variantIn(named).GetName())
	if i < 0 && ref != "" {
		i = slices.IndexFunc(e.before.GetVariants(), func(v *voucherv1.Variant) bool { return v.GetExternalRef() == ref })
	}
	if earlier, taken := e.variantRows[i]; taken {
		row.fault(variantColumn, fmt.Sprintf("%q is a duplicate of the variant in row %d", variantIn(named).GetName(), earlier.Number))
		return
	}
	if i < 0 {
		if len(all) == variant.Max {
			row.fault(variantColumn, fmt.Sprintf("is one too many: a voucher has %d variants at most", variant.Max))
			return
		}
		i, all = len(all), append(all, &voucherv1.Variant{PayValue: e.wanted.GetPayValue()})
		if !row.gives(stockColumn) {
			row.fault(stockColumn, "is required for a new variant")
		}
	}
	one, view := all[i], rowOf(e.wanted, all[i])
	for _, c := range variantColumns {
		if row.gives(c) || c.whenEmpty == clears {
			p.read(row, view, c)
		}
	}
	if view.GetPayValue() == 0 && one.GetPayValue() != 0 && !e.isNew() {
		row.fault(priceColumn, "is 0, but a variant is free only by following its voucher's price of 0")
	}
	one.PayValue, one.TotalStock = view.GetPayValue(), view.GetTotalStock()
	e.wanted.Variants, e.variantRows[i] = all, row.row
}

// addUp gives a voucher the sum of its variants' stock and, while it can change, the lowest of their prices.
func (p planner) addUp(e *entry) {
	if len(e.variantRows) == 0 {
		return
	}
	e.wanted.TotalStock = 0
	lowest, repriced := e.wanted.GetVariants()[0].GetPayValue(), false
	for i, v := range e.wanted.GetVariants() {
		e.wanted.TotalStock += v.GetTotalStock()
		lowest, repriced = min(lowest, v.GetPayValue()), repriced || v.GetPayValue() != e.variantBefore(i).GetPayValue()
	}
	if e.isNew() || repriced && !hasBegun(e.before, p.stored.now) && e.before.GetWaitingCount() == 0 {
		e.wanted.PayValue = lowest
	}
}

// variantBefore returns nil for a new one. An import removes none, so each keeps its place.
func (e *entry) variantBefore(i int) *voucherv1.Variant {
	if i < len(e.before.GetVariants()) {
		return e.before.GetVariants()[i]
	}
	return nil
}

// changesVariants reports a change that is more than one of stock.
func (e *entry) changesVariants() bool {
	return !slices.EqualFunc(e.before.GetVariants(), e.wanted.GetVariants(), func(a, b *voucherv1.Variant) bool {
		return a.GetName() == b.GetName() && a.GetExternalRef() == b.GetExternalRef() && a.GetPayValue() == b.GetPayValue()
	})
}

func (e *entry) variantDifferences(n cell.Notation) (found []difference) {
	for i, now := range e.wanted.GetVariants() {
		old := e.variantBefore(i)
		before, after := rowOf(e.wanted, old), rowOf(e.wanted, now)
		for _, c := range variantColumns {
			d := difference{Column: fmt.Sprintf("%s of %q", c.name, now.GetName()), To: c.format(after, n)}
			if old != nil {
				d.From = c.format(before, n)
			}
			if d.From != d.To && (old != nil || c != variantColumn) {
				found = append(found, d)
			}
		}
	}
	return found
}
