package output_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/internal/output"
)

func TestColumnsAlignOnATerminal(t *testing.T) {
	table := output.Table{{"USER", "ID"}, {"小明🎉", "1"}, {"a\tb", "2"}}

	assert.Equal(t, "USER    ID\n小明🎉  1\na\\tb    2\n", table.String())
}

func TestTextCannotSteerATerminal(t *testing.T) {
	assert.Equal(t, `\x1b[2J\r\n\u009b\u202e`, output.Text("\x1b[2J\r\n\u009b\u202e"))

	const harmless = "it's \"火锅\"\u3000👩\u200d🍳"
	assert.Equal(t, harmless, output.Text(harmless))
}
