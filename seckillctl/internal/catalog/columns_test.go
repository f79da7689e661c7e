package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEverySettableFieldHasItsColumn(t *testing.T) {
	paths := []string{
		"remaining_stock", "state", "terms_version", "waiting_count", "reserved_stock", "served_position", "draw_held",
	} // output only
	for _, c := range columns {
		paths = append(paths, c.path)
		for _, heading := range c.headings() {
			assert.Same(t, c, byHeading[fold(heading)], "two columns have the heading %s", heading)
		}
	}
	var names []string
	fields := (&voucher{}).ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		names = append(names, string(fields.Get(i).Name()))
	}
	assert.ElementsMatch(t, append(names, "variant_ref"), paths)
}
