package input

import (
	"fmt"
	"strings"

	"github.com/seckill/seckill/internal/output"
)

// Enum is a value of one of the API's enums. VOUCHER_STATE_ON_SALE may also be
// written ON_SALE or on-sale.
type Enum[E output.ProtoEnum] struct{ Value E }

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *Enum[E]) UnmarshalText(text []byte) error {
	typed := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToUpper(strings.TrimSpace(string(text))))
	var choices []string
	values := e.Value.Descriptor().Values()
	for i := 1; i < values.Len(); i++ { // The first is UNSPECIFIED.
		value := E(values.Get(i).Number())
		if typed == value.String() || typed == output.Enum(value) {
			e.Value = value
			return nil
		}
		choices = append(choices, strings.ToLower(strings.ReplaceAll(output.Enum(value), "_", "-")))
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
}
