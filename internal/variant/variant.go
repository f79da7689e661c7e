// Package variant is what the services and the tools agree on about a voucher's sizes.
package variant

import (
	"math"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
)

// ID counts a voucher's variants from 1. A voucher without variants is its own variant 0.
type ID = int32

const (
	// Max is how many a voucher can have at once.
	Max = 200
	// MaxID is how many it can ever have had.
	MaxID ID = math.MaxInt16
)

// CheckID checks a request's variant_id, which may be left out.
func CheckID(id ID) error { return check.Range("variant_id", id, 0, MaxID) }

// ErrRequired refuses a request that names none of a voucher's variants.
var ErrRequired = &reason.Error{
	Reason: reason.VariantRequired, Message: "this voucher has variants; name one with variant_id",
	Metadata: map[string]string{"field": "variant_id"},
}

// Missing refuses a request for a variant that the voucher lacks.
func Missing(id ID) error {
	if id == 0 {
		return ErrRequired
	}
	refusal := reason.NotFound.Errorf("this voucher has no variant %d", id)
	refusal.Metadata = ErrRequired.Metadata
	return refusal
}

// Fold makes one of the names that a buyer could not tell apart, such as "EU 42" and "eu  ４２".
func Fold(name string) string {
	return strings.Join(strings.Fields(cases.Fold().String(norm.NFKC.String(name))), " ")
}
