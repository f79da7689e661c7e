package voucher

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
)

// Variant is one size or kind of a voucher.
type Variant struct {
	ID                variant.ID
	Name, ExternalRef string
	PayValue          int64
	Counts
}

// Variant returns the one with this id, or nil.
func (s Sale) Variant(id variant.ID) *Variant {
	if i := slices.IndexFunc(s.Variants, func(v Variant) bool { return v.ID == id }); i >= 0 {
		return &s.Variants[i]
	}
	return nil
}

func variantField(i int, name string) string { return fmt.Sprintf("voucher.variants[%d].%s", i, name) }

// setVariants gives v the listed variants. One that it has keeps its counts. It is known by its id or else by its name,
// so that a repeat adds none.
func (v *Voucher) setVariants(listed []Variant) error {
	if len(listed) > variant.Max {
		return reason.Invalid("voucher.variants", "has %d variants; the limit is %d", len(listed), variant.Max)
	}
	unlisted := map[string]variant.ID{}
	for _, old := range v.Variants {
		if !slices.ContainsFunc(listed, func(given Variant) bool { return given.ID == old.ID }) {
			unlisted[variant.Fold(old.Name)] = old.ID
		}
	}
	var next []Variant
	for i, given := range listed {
		given.Name = strings.TrimSpace(given.Name)
		switch old := v.Variant(cmp.Or(given.ID, unlisted[variant.Fold(given.Name)])); {
		case old != nil:
			given.ID, given.PayValue, given.Counts = old.ID, cmp.Or(given.PayValue, old.PayValue), old.Counts
		case given.ID != 0:
			return reason.Invalid(variantField(i, "id"), "is %d, but this voucher has no such variant; leave it out to add one", given.ID)
		case v.LastVariantID == variant.MaxID:
			return reason.Invalid("voucher.variants", "has had %d variants, the limit; create another voucher", variant.MaxID)
		default:
			v.LastVariantID++
			given.ID, given.PayValue, given.Counts = v.LastVariantID, cmp.Or(given.PayValue, v.PayValue), newCounts(given.TotalStock)
		}
		if err := check.Range(variantField(i, "total_stock"), given.TotalStock, 0, maxStock); err != nil {
			return err
		}
		next = append(next, given)
	}
	v.Variants, v.VariantCount = next, len(next)
	v.AddUp()
	return nil
}

// followPrice keeps the variants that were at the voucher's price at its new one.
func (v *Voucher) followPrice(old int64) {
	for i := range v.Variants {
		if v.Variants[i].PayValue == old {
			v.Variants[i].PayValue = v.PayValue
		}
	}
}

func (v Voucher) validateVariants() error {
	places, ids := map[string]int{}, map[variant.ID]bool{}
	for i, one := range v.Variants {
		if err := cmp.Or(
			check.Text(variantField(i, "name"), one.Name, maxLineLength),
			check.Text(variantField(i, "external_ref"), one.ExternalRef, maxLineLength),
			check.Range(variantField(i, "pay_value"), one.PayValue, 0, math.MaxInt64/int64(v.MaxQuantity)),
		); err != nil {
			return err
		}
		name := variant.Fold(one.Name)
		switch earlier, repeated := places[name]; {
		case name == "":
			return reason.Invalid(variantField(i, "name"), "is required")
		case repeated:
			return reason.Invalid(variantField(i, "name"), "is a duplicate: an earlier variant is named %q", v.Variants[earlier].Name)
		case ids[one.ID]:
			return reason.Invalid(variantField(i, "id"), "is a duplicate: variant %d is listed twice", one.ID)
		}
		places[name], ids[one.ID] = i, true
	}
	return nil
}

// renames reports whether an order of one of v's variants would read differently by next.
func (v Voucher) renames(next Voucher) bool {
	return slices.ContainsFunc(next.Variants, func(now Variant) bool {
		old := v.Variant(now.ID)
		return old != nil && old.Name != now.Name
	})
}

// checkFixedVariants protects those who have bought or joined.
func (v Voucher) checkFixedVariants(next Voucher) error {
	if len(v.Variants) == 0 && len(next.Variants) > 0 {
		return reason.TermsFixed.Errorf("a voucher gets no variants once someone has bought or joined it; create another voucher")
	}
	for _, old := range v.Variants {
		switch now := next.Variant(old.ID); {
		case !old.inUse():
		case now == nil:
			return reason.TermsFixed.Errorf("variants must keep %q, since someone has bought or joined it; withdraw its stock instead",
				old.Name)
		case now.PayValue != old.PayValue:
			return reason.PriceFixed.Errorf("the pay_value of variant %q cannot change once someone has bought or joined it", old.Name)
		}
	}
	return nil
}
